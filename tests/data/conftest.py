import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pessimix.config.cards import load_card


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def card_of(write):
    return lambda text: load_card(write("card.yaml", text))


@pytest.fixture
def server(monkeypatch):
    """A web server on loopback. `pages` maps a path to its body, or to its body and headers.

    It first answers with each of `statuses`, and keeps what it was asked in `requests`.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = web.pages.get(self.path.partition("?")[0])
            body, headers = page if isinstance(page, tuple) else (page or b"", {})
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            web.requests.append((self.path, self.headers))
            self.send_response(web.statuses.pop(0) if web.statuses else 404 if page is None else 200)
            if page is None:
                headers = {"X-Error-Code": "EntryNotFound"}
            for key, value in {"Content-Length": len(body), **headers}.items():
                if value is not None:
                    self.send_header(key, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_POST = do_GET

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.pages, web.url = {}, f"http://127.0.0.1:{web.server_port}"
        web.statuses, web.requests = [], []
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield web
        web.shutdown()
