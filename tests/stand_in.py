"""A stand-in for a chat server, on loopback. Its replies and errors have the forms of OpenAI's API reference."""

import json
import math
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

KEY = "sk-stand-in-7f3a9c1e5b2d8046"


@dataclass
class Raw:
    """A whole response. An `answer` may return one."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def error(status, message="", **fields):
    """The client reads retry-after-ms, so no test waits."""
    body = {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None, **fields}}
    return Raw(body, status, {"retry-after-ms": "1"})


def token(text, probabilities):
    """One that was written, from the probabilities of it and its rivals."""
    top = [{"token": t, "bytes": list(t.encode()), "logprob": math.log(p)} for t, p in probabilities.items()]
    return {**next(each for each in top if each["token"] == text), "top_logprobs": top}


def completion(content, tokens=None, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    logprobs = tokens and {"content": tokens, "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": logprobs, "finish_reason": finish_reason}
    return Raw({"id": "1", "object": "chat.completion", "created": 0, "model": "stand-in", "choices": [choice]})


class StandIn(ThreadingHTTPServer):
    """`answer` takes the prompt, and returns a reply, a dict of each label's probability, or a `Raw`."""

    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.host, self.bodies = folder, f"127.0.0.1:{self.server_port}", []
        self.answer = lambda prompt: "bug"
        self.check = lambda body: None  # may return an error
        self.key = KEY  # None lets anyone in

    @property
    def asked(self):
        return [body["messages"][-1]["content"] for body in self.bodies]

    def prompt_file(self, labels=("billing", "bug"), prompt="{text}", name="judge.yaml", **others):
        path = self.folder / name
        path.write_text(yaml.safe_dump({"model": "stand-in", "labels": list(labels), "prompt": prompt, **others}))
        return path

    def respond(self, path, authorization, body):
        self.bodies.append(body)
        if not path.partition("?")[0].endswith("/v1/chat/completions"):
            return error(404, f"Invalid URL (POST {path})")
        if self.key and authorization != f"Bearer {self.key}":
            return error(401, f"Incorrect API key provided: {authorization}", code="invalid_api_key")
        said = self.check(body) or self.answer(body["messages"][-1]["content"])
        if isinstance(said, dict):
            best = max(said, key=said.get)
            return completion(best, [token(best, said)] if body.get("logprobs") else None)
        return said if isinstance(said, Raw) else completion(said)

    def handle_error(self, request, client_address):
        """A client that has timed out or was killed has hung up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        raw = self.server.respond(self.path, self.headers["Authorization"], body)
        content = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with StandIn(tmp_path) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://{server.host}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("PESSIMIX_CACHE", str(tmp_path / "kept"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
