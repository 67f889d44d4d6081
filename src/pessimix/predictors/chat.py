"""One request to a chat server through the `openai` client, which asks a busy server again."""

import logging
import re
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import openai

from pessimix.config.prompt_file import PromptFile
from pessimix.errors import PessimixError
from pessimix.names import shorten
from pessimix.predictors.address import Address

MOST_RIVALS, FEW_RIVALS = 20, 5  # the API's limit on top_logprobs, and that of some other servers
TRIES_TO_CONNECT = 3  # to a server that has never answered, which is likelier absent than busy
REJECTIONS_IN_A_ROW = 10  # that give no cause in the text. So many may be the account's trouble, such as spent credit
# Servers share no code for a text that is too long or that a filter stops, so their words are read.
_ABOUT_THE_TEXT = re.compile(
    r"context.(length|size|window)|too.long|(prompt|input).{0,40}(exceed|too.large)|content.(filter|policy|management)"
    r"|flagged|moderation|inappropriate|safety|usage.policy|prompt has \d+ tokens",
    re.I,
)
_SETTING = re.compile(r"top_logprobs|log.?prob|temperature|max_completion_tokens|max_tokens", re.I)
Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Rejection:
    """The server would not take this text."""

    reason: str
    is_about_the_text: bool


@dataclass(frozen=True)
class _Failure:
    status: int
    said: str

    @property
    def is_about_the_text(self) -> bool:
        is_plain = self.status in (400, 403, 422, 451, 500) and _ABOUT_THE_TEXT.search(self.said)
        return self.status == 413 or bool(is_plain)


class Chat:
    """Any number of threads may call `complete`. They go one at a time until it is known what the server takes."""

    def __init__(self, file: PromptFile, address: Address) -> None:
        self.file, self.address, self.stopping = file, address, threading.Event()
        self.settings: dict[str, Any] = {"temperature": file.temperature, "max_tokens": file.max_tokens}
        self.settings |= {"logprobs": True, "top_logprobs": MOST_RIVALS}
        self.answers_as = file.model  # the server's own name for what answers
        self._turn, self._rejections = threading.Lock(), 0
        self._accepted: Messages = []  # the last that was answered
        self._of_texts: set[_Failure] = set()  # those that proved to be about the text
        logging.getLogger("httpx2").addFilter(address)
        self._client = openai.OpenAI(
            api_key=address.key or "none",  # the client insists on one, and a local server does not
            base_url=address.url,
            default_query=address.query,
            timeout=file.timeout,
            max_retries=file.retries,
            on_retry=self._before_retry,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # or another host could get her texts
        )

    def complete(self, messages: Messages) -> dict[str, Any] | Rejection:
        """The reply's first choice, as the API gives it."""
        with self._turn:
            if not self._accepted:
                return self._complete(messages)
        return self._complete(messages)

    def _complete(self, messages: Messages) -> dict[str, Any] | Rejection:
        settings = self.settings
        try:
            while isinstance(outcome := self._send(messages, settings), _Failure):
                if self._accepted or (simpler := _simpler(settings, outcome)) is None:
                    return self._rejection(outcome, messages[-1]["content"])
                settings = simpler
        except PessimixError:
            self.stopping.set()  # before the next thread has its turn
            raise
        self.settings, self._accepted, self._rejections = settings, messages, 0
        return outcome

    def _send(self, messages: Any, settings: dict[str, Any]) -> dict[str, Any] | _Failure:
        """The client's errors hold the URL and the server's words, so none is raised, or chained to one of ours."""
        if self.stopping.is_set():
            raise CancelledError
        create = self._client.chat.completions.with_raw_response.create
        try:
            response = create(model=self.file.model, messages=messages, **settings).http_response
        except openai.APIStatusError as error:
            body = error.body if isinstance(error.body, dict) else {}
            said = [body.get("message") or body.get("detail") or error.body, body.get("param"), body.get("code")]
            return _Failure(
                error.status_code, " ".join(str(each) for each in said if each and each != error.status_code)
            )
        except openai.APITimeoutError:
            trouble = f"gave no answer in {self.file.timeout:g} s. Raise `timeout` or lower `concurrency` in the file"
        except (openai.APIConnectionError, CancelledError):
            if self.stopping.is_set():
                raise CancelledError from None
            trouble = "cannot be reached. Check that it is running, and OPENAI_BASE_URL"
        else:
            with suppress(ValueError, LookupError, TypeError, AttributeError):  # the client would take any JSON
                choice = ((body := response.json())["choices"] or [{}])[0]
                self.answers_as = self._quoted(str(body.get("model") or self.file.model))
                return {**choice, "message": {**(choice.get("message") or {})}}
            trouble = f"sent no chat completion, but: {self._quoted(response.text)}. Check OPENAI_BASE_URL"
        raise self._error(trouble)

    def _before_retry(self, retry: openai.RetryEvent) -> None:
        is_absent = retry.reason == "connection" and not self._accepted and retry.attempt >= TRIES_TO_CONNECT
        if is_absent or self.stopping.is_set():
            raise CancelledError

    def _rejection(self, failure: _Failure, prompt: str) -> Rejection:
        """Or an error, if the next text would fare no better."""
        status, said = failure.status, f"{failure.status} {self._quoted(failure.said)}".strip()
        if failure.is_about_the_text or failure in self._of_texts:
            return Rejection(said, is_about_the_text=True)
        if status in (400, 422):
            self._rejections += 1
            if self._rejections < REJECTIONS_IN_A_ROW or self._takes_other_texts(failure):
                return Rejection(said, is_about_the_text=False)
            trouble = f"rejected {REJECTIONS_IN_A_ROW} requests in a row ({said}). Check `model`, and your account"
        elif status == 401:  # whose words quote the key's first and last letters
            trouble = f"{'refused the' if self.address.key else 'wants a'} key (401). Check OPENAI_API_KEY"
        elif status == 429:
            trouble = f"is still busy, or your quota is spent ({said}). Wait, or lower `concurrency` in the file"
        elif status >= 500:
            trouble = f'keeps failing ({said}) on the prompt that ends "{shorten(prompt.strip()[-60:], 60)}"'
        else:
            trouble = f"answered {said}. Check `model`, OPENAI_API_KEY and OPENAI_BASE_URL, which often ends in /v1"
        raise self._error(trouble)

    def _takes_other_texts(self, failure: _Failure) -> bool:
        """Found by sending again one that it took before."""
        if not self._accepted:
            return False
        with self._turn:
            if failure not in self._of_texts and not isinstance(self._send(self._accepted, self.settings), _Failure):
                self._of_texts.add(failure)
                self._rejections = 0
        return failure in self._of_texts

    def _quoted(self, said: str) -> str:
        return shorten(" ".join(self.address.hide(said).split()), 200)

    def _error(self, trouble: str) -> PessimixError:
        kept = " The answers so far are kept, and the same command goes on from them." * bool(self._accepted)
        return PessimixError(f"The server at {self.address.host} {trouble}.{kept}")


def _simpler(settings: dict[str, Any], failure: _Failure) -> dict[str, Any] | None:
    """Without the setting that the server may have objected to: the one that it names, or else each in turn."""
    named = [name.lower() for name in _SETTING.findall(failure.said)]
    if failure.is_about_the_text or failure.status not in ((400, 403, 422, 500, 501) if named else (400, 422)):
        return None
    suspects = ["logprobs" if "prob" in name else name for name in named]
    suspects += ["logprobs", "temperature", "max_tokens", "max_completion_tokens"]
    if not (name := next((each for each in suspects if each in settings), None)):
        return None
    if "top_logprobs" in named and name == "logprobs" and settings.get("top_logprobs") == MOST_RIVALS:
        return settings | {"top_logprobs": FEW_RIVALS}
    rest = {key: value for key, value in settings.items() if key not in (name, f"top_{name}")}
    return rest | {"max_completion_tokens": settings[name]} if name == "max_tokens" else rest
