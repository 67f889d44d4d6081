"""A prompt file as a predictor: one chat request for each row, several at a time."""

from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pessimix.config.prompt_file import load_prompt_file
from pessimix.cues.texts import Row
from pessimix.data.labels import label_key
from pessimix.errors import PessimixError, warn
from pessimix.limits import MAX_CLASSES, MIN_CLASSES
from pessimix.names import listed, shorten
from pessimix.predictors.address import Address
from pessimix.predictors.base import Answers
from pessimix.predictors.chat import Chat, Rejection
from pessimix.predictors.kept import Kept, default_folder
from pessimix.predictors.replies import label_of, shown
from pessimix.predictors.requests import Keep, PaidPredictor, Requests
from pessimix.predictors.token_scores import label_probabilities

UNFINISHED = {"length": "(cut off at max_tokens) ", "content_filter": "(stopped by a content filter) "}
PACE = {"concurrency", "timeout", "retries"}  # the settings that change no answer


class Said(NamedTuple):
    """What is kept for a row."""

    label: str | None
    probabilities: dict[str, float] | None = None
    reply: str = ""  # if it is no label


class PromptedPredictor(PaidPredictor):
    def __init__(self, path: str | Path, columns: list[str], cache: Path | None = None) -> None:
        self.file, self.columns = load_prompt_file(path, columns), columns
        self.labels, self._warnings = list(self.file.labels), set[str]()
        if not MIN_CLASSES <= len(set(map(label_key, self.labels))) == len(self.labels) <= MAX_CLASSES:
            raise PessimixError(
                f"The prompt file {path} needs {MIN_CLASSES} to {MAX_CLASSES} labels that differ in more than letter "
                f"case, but has {listed(self.labels, 10)}."
            )
        self.chat = Chat(self.file, address := Address.from_environment())
        # A column's name counts only as the place that its text takes in the prompt.
        prompt = self.file.messages(tuple(f"\0{number}" for number in range(len(columns))), columns)
        scope = self.file.model_dump(exclude=PACE) | {"prompt": prompt, "labels": sorted(self.labels)}
        kept = Kept(cache or default_folder(), [address.place, scope])
        self.requests = Requests(kept, shorten(Path(path).name, 80), address.host)

    def _ask(self, rows: list[Row], keep: Keep) -> None:
        """Each thread keeps its own answer, so that those under way at an error or a Ctrl-C are not lost."""

        def ask(row: Row) -> None:
            with suppress(CancelledError):
                reply = self.chat.complete(self.file.messages(row, self.columns))
                keep([row], [self._read(reply)], isinstance(reply, Rejection) and not reply.is_about_the_text)

        self.chat.stopping.clear()
        pool = ThreadPoolExecutor(self.file.concurrency)
        try:
            for done in as_completed([pool.submit(ask, row) for row in rows]):
                done.result()
        finally:
            self.chat.stopping.set()
            pool.shutdown(cancel_futures=True)
        host, asked, answering = self.requests.host, self.file.model.lower(), self.chat.answers_as.lower()
        if "temperature" not in self.chat.settings:
            self._warn_once(f"{host} is asked with no temperature, which it rejects, so its answers may vary.")
        if asked not in answering and answering not in asked:
            self._warn_once(
                f"{host} answers as {self.chat.answers_as}, which is not the `model` of {self.requests.name}. Answers "
                "are kept by the file's name for it, so write that one, or the next model there will be given these."
            )

    def _answers(self, results: list[Any]) -> Answers:
        said, size = [Said(*each) for each in results], len(self.labels)
        chosen = np.array([[*self.labels, None].index(each.label) for each in said], int)
        replies = {row: each.reply for row, each in enumerate(said) if each.label is None}
        scored = {row: each.probabilities for row, each in enumerate(said) if each.probabilities}
        if not scored:
            return replace(Answers.of_labels(chosen), replies=replies)
        if len(scored) + len(replies) < len(said):
            self._warn_once(f"some answers of {self.requests.name} have no log probabilities, and count as certain.")
        # As they would among rows that all have none, or an edit would seem to change a row's scores.
        probabilities = np.vstack([np.eye(size), np.full(size, 1 / size)])[chosen]
        probabilities[list(scored)] = [[each[label] for label in self.labels] for each in scored.values()]
        return replace(Answers.of_probabilities(probabilities, chosen), replies=replies)

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            warn(message)
        self._warnings.add(message)

    def _read(self, choice: dict[str, Any] | Rejection) -> Said:
        if isinstance(choice, Rejection):
            return Said(None, reply=f"(rejected by the server) {choice.reason}")
        text, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
        if isinstance(text, list):  # of parts, as some servers send
            text = "".join(part.get("text") or "" for part in text if isinstance(part, dict))
        unfinished = UNFINISHED.get(choice.get("finish_reason") or "", "")  # a cut "bug" may be "bug or billing"
        if unfinished or refusal or (number := label_of(text, self.labels)) is None:
            return Said(None, reply=unfinished + shown(self.chat.address.hide(str(refusal or text))))
        with suppress(LookupError, TypeError, ValueError, AttributeError):  # none, or in a form of the server's own
            if scores := label_probabilities(choice["logprobs"]["content"], self.labels, number):
                return Said(self.labels[number], dict(zip(self.labels, scores, strict=True)))
        return Said(self.labels[number])
