"""Where a prompt is sent and with what key, from the `openai` client's own variables, and keeping that key unseen."""

import base64
import logging
import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pessimix.errors import PessimixError

HOSTED = "https://api.openai.com/v1"  # the client's own default
SHORTEST_SECRET = 4  # a shorter one is what a local server is given for want of a key
PIECE = 12  # so many characters of a secret in a row are hidden, as a server may echo only a part


@dataclass(frozen=True)
class Address:
    host: str
    place: str = field(repr=False)  # with no password or query, though a gateway's path may still hold a key
    url: str = field(repr=False)
    query: dict[str, str] = field(repr=False)
    key: str = field(repr=False)
    pieces: frozenset[str] = field(repr=False)

    @classmethod
    def from_environment(cls) -> "Address":
        key, given = os.environ.get("OPENAI_API_KEY", "").strip(), os.environ.get("OPENAI_BASE_URL")
        if given is None and not key:
            raise PessimixError(
                "A prompt file needs a server. Set OPENAI_BASE_URL to its address, such as http://localhost:8000/v1, "
                "and OPENAI_API_KEY if it wants a key."
            )
        if not (key.isascii() and key.isprintable()):
            raise PessimixError("OPENAI_API_KEY holds a character that no key has. Copy it again.")
        if not _is_usable(url := HOSTED if given is None else given.strip()):
            raise PessimixError("OPENAI_BASE_URL must be an address such as http://localhost:8000/v1.")
        parts = urlsplit(url)
        host, query = parts.netloc.rpartition("@")[2], dict(parse_qsl(parts.query))
        login = [unquote(each or "") for each in (parts.username, parts.password)]
        headers = [line.partition(":")[2].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
        secrets = [key, *login, base64.b64encode(":".join(login).encode()).decode() * any(login), *query.values()]
        secrets += [*headers, *(each for each in parts.path.split("/") if len(each) >= PIECE)]
        secrets += [quote(secret, safe="") for secret in secrets]
        pieces = {each[n : n + PIECE] for each in secrets for n in range(max(len(each) - PIECE, 0) + 1)}
        return cls(
            host,
            place=host + parts.path.rstrip("/"),
            url=parts._replace(query="", fragment="").geturl(),
            query=query,
            key=key,
            pieces=frozenset(piece for piece in pieces if len(piece) >= SHORTEST_SECRET),
        )

    def hide(self, text: str) -> str:
        """Without any word that holds a secret. Whatever comes from the server or the client goes through this."""
        for piece in self.pieces:
            text = text.replace(piece, "\0")
        return re.sub(r"\S+", lambda word: "[hidden]" if "\0" in word[0] else word[0], text)

    def filter(self, record: logging.LogRecord) -> bool:
        """For the HTTP library's log, which has each request's whole URL."""
        record.msg, record.args = self.hide(record.getMessage()), ()
        return True


def _is_usable(url: str) -> bool:
    """The library's own complaint would quote the address, and so any password in it."""
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    # An @ after the host shows a password with a bare / or # in it, whose start would be taken for the host.
    return bool(is_whole) and url.isprintable() and "@" not in parts.fragment + parts.path.replace("/@", "")
