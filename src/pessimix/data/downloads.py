"""Fetching a URL. An address may hold a password or a token, so no message quotes it or the libraries' errors."""

from http import HTTPStatus
from pathlib import Path

import requests
import urllib3
from requests.adapters import HTTPAdapter

from pessimix.data.unpacking import BLOCK_BYTES, is_gzip, require_unpacked_size
from pessimix.progress import progress

TIMEOUT_SECONDS = 60
# Only a busy server is asked again. On retrying a failed connection, urllib3 would log the address with its query.
RETRY = urllib3.Retry(
    total=4,
    connect=False,
    read=False,
    other=0,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    retry_after_max=120,
    raise_on_status=False,
)
_REASONS = (
    (requests.exceptions.SSLError, "no secure connection was made. Check the server's certificate"),
    (requests.exceptions.ProxyError, "the proxy did not connect"),
    ((requests.Timeout, urllib3.exceptions.ReadTimeoutError), f"no answer came for {TIMEOUT_SECONDS} seconds"),
    (requests.TooManyRedirects, "the server redirects without end"),
    (urllib3.exceptions.DecodeError, "the server's compression is broken"),
    (ValueError, "the address is not valid. Write a /, ? or # in a password as %2F, %3F or %23"),
)


class DownloadFailed(Exception):
    """Its message is safe to show."""


def fetch_url(name: str, url: str, target: Path) -> None:
    # Some servers label a .gz file as compressed for the journey. It has to stay as it was published.
    headers = {"Accept-Encoding": "identity"} if is_gzip(target) else {}
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            with session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
                _save(name, response, target)
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        reason = next((words for kind, words in _REASONS if isinstance(error, kind)), "the connection failed")
        raise DownloadFailed(reason) from None


def _save(name: str, response: requests.Response, target: Path) -> None:
    if not response.ok:
        phrase = next((f": {status.phrase}" for status in HTTPStatus if status == response.status_code), "")
        raise DownloadFailed(f"HTTP Error {response.status_code}{phrase}")
    body, size = response.raw, response.raw.length_remaining
    expected = None if "Content-Encoding" in response.headers else size
    with target.open("wb") as file, progress(f"Downloading {name}", expected) as advance:
        try:
            for block in body.stream(BLOCK_BYTES, decode_content=not is_gzip(target)):
                advance(file.write(block))
                if size:  # urllib3 does not count the packed bytes of a response that gives no length
                    require_unpacked_size(f'The download of "{name}"', size, file.tell())
        except urllib3.exceptions.ProtocolError:
            place = f"after {body.tell():,} of {size:,} bytes" if size else "before the end"
            raise DownloadFailed(f"the connection closed {place}") from None
