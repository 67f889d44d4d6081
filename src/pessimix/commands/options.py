"""The flags that several commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

from typer import Argument, Option

from pessimix.data.rows import MissingColumn
from pessimix.errors import PessimixError

File = Annotated[
    str, Argument(help="CSV, TSV, JSON Lines, JSON, Parquet, xlsx, a zip of one, class folders, or hub:NAME:SPLIT.")
]
ANY_MODEL = "A saved model's folder, a Hugging Face sequence classifier or its adapter, or a prompt file."
ModelWithWeights = Annotated[
    str, Argument(help="A saved model's folder, or a Hugging Face sequence classifier or its adapter.")
]
AnyModel = Annotated[str, Argument(help=ANY_MODEL)]
Text = Annotated[list[str], Option("--text", metavar="COL", help="The text column. Give it twice for pairs.")]
# A list, so that a second --label is refused and does not replace the first.
Label = Annotated[list[str], Option("--label", metavar="COL", help="The label column.")]
SEVERAL = "Give it again for several yes/no columns, or name a column of lists."
Labels = Annotated[list[str], Option("--label", metavar="COL", help=f"The label column. {SEVERAL}")]
LabelsOrDefault = Annotated[
    list[str] | None, Option("--label", metavar="COL", help=f"The label column, if not named as in training. {SEVERAL}")
]
TextOrDefault = Annotated[
    list[str] | None, Option("--text", metavar="COL", help="The text columns, if not named as in training.")
]
LabelOrDefault = Annotated[
    list[str] | None, Option("--label", metavar="COL", help="The label column, if not named as in training.")
]
Map = Annotated[
    list[str] | None, Option("--map", metavar="MODEL_LABEL=FILE_LABEL", help="The file's name for a model's label.")
]
Rule = Annotated[str | None, Option("--rule", metavar="RULE", help="How to answer. Default: the model's.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model in --out, which may be MODEL.")]
MaxRequests = Annotated[
    int | None, Option(metavar="N", help="Refuse if a prompt file would need more requests, retries apart.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
TrustRemoteCode = Annotated[
    bool, Option("--trust-remote-code", help="Run the Python code that comes with the model. Read it first.")
]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.", rich_help_panel="Hardware")]
Precision = Annotated[str, Option(help="auto, fp32, bf16 or fp16.", rich_help_panel="Hardware")]


def parse_pairs(flag: str, given: Sequence[str] | None) -> dict[str, str]:
    """`--flag a=b --flag c=d` as a dict."""
    pairs: dict[str, str] = {}
    for item in given or ():
        key, _, value = item.partition("=")
        if not key or not value:
            raise PessimixError(f'{flag} takes NAME=VALUE, not "{item}".')
        if pairs.setdefault(key, value) != value:
            raise PessimixError(f'{flag} gives "{key}" two values. Keep one.')
    return pairs


@contextmanager
def naming_flags(label: str | None = None, id: str | None = None) -> Iterator[None]:
    """End the message for a missing column with the flag that chooses it."""
    try:
        yield
    except MissingColumn as error:
        flag = {label: "--label", id: "--id"}.get(error.column, "--text")
        raise PessimixError(f"{error} Name the right one with {flag}.") from None
