"""The schema of a prompt file: a model's name, its labels, and what to ask it about each row."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from pessimix.config.yaml_files import load_text_yaml
from pessimix.cues.texts import Row
from pessimix.errors import PessimixError, argument
from pessimix.limits import MAX_CONCURRENCY
from pessimix.names import shorten

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_ADDRESS_OR_KEY = re.compile(r"url|host|base|endpoint|address|server|key|secret|password|auth|header|token$", re.I)
_EXPECTED = {
    "model": "the name that the server knows it by",
    "labels": "a list, such as [billing, bug]",
    "prompt": "text, which is safest on indented lines under `prompt: |`",
    "system": "text, which is safest on indented lines under `system: |`",
}


class PromptFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: Name
    labels: list[Name]
    prompt: str
    system: str | None = None
    temperature: Annotated[float, Field(ge=0)] = 0.0
    max_tokens: Annotated[int, Field(ge=1)] = 64
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] = 8
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 60.0
    retries: Annotated[int, Field(ge=0)] = 6

    def messages(self, row: Row, columns: Sequence[str]) -> list[dict[str, str]]:
        """The texts go in in one pass, so nothing in them is ever taken for a place to fill."""
        texts = {place: text for text, places in zip(row, _places(columns), strict=True) for place in places}
        filled = re.sub("|".join(map(re.escape, texts)), lambda found: texts[found[0]], self.prompt)
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": filled}]


def load_prompt_file(path: str | Path, columns: Sequence[str]) -> PromptFile:
    """No message quotes a value of the file, where a key may have been put by mistake."""
    entries = load_text_yaml(path, "prompt file")
    if not isinstance(entries, dict):
        raise PessimixError(f"The prompt file {path} must have the keys model, labels and prompt.")
    misplaced = [key for key in entries if key not in PromptFile.model_fields and _ADDRESS_OR_KEY.search(key)]
    if misplaced or "://" in str(entries.get("model")):
        raise PessimixError(
            f"The prompt file {path} has an address or a key under `{shorten([*misplaced, 'model'][0])}`. Take it out: "
            "they come from OPENAI_BASE_URL and OPENAI_API_KEY, so that a file can neither leak your key nor redirect "
            "your texts."
        )
    try:
        file = PromptFile.model_validate(entries)
    except ValidationError as error:
        problems = list(dict.fromkeys(map(_describe, error.errors())))
    else:
        if not (problems := _problems_of(file.prompt, columns)):
            return file
    raise PessimixError(f"The prompt file {path} has a mistake: {'; '.join(problems)}.")


def _places(columns: Sequence[str]) -> list[list[str]]:
    """For each text of a row, how a prompt may call it."""
    return [["{text}"] * (len(columns) == 1) + [f"{{{column}}}"] for column in columns]


def _problems_of(prompt: str, columns: Sequence[str]) -> list[str]:
    places = _places(columns)
    if not all(any(place in prompt for place in some) for some in places):
        wanted = " and ".join(some[0] for some in places)
        where = "each row's text goes" if len(columns) == 1 else f"the columns of {argument('text')} go"
        return [f"the prompt needs {wanted}, where {where}"]
    doubled = [place for some in places for place in some if f"{{{place}}}" in prompt]
    return [f"write {place} with single braces, as all others are sent as they are" for place in doubled]


def _describe(problem: Any) -> str:
    key = shorten(str(problem["loc"][0]))
    if problem["type"] == "extra_forbidden":
        return f"`{key}` is not one of {', '.join(PromptFile.model_fields)}"
    if problem["type"] == "missing":
        return f"it has no `{key}`"
    return f"`{key}` should be {_EXPECTED.get(key) or problem['msg'].removeprefix('Input should be ')}"
