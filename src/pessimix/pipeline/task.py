"""A task of the project in the current folder: its settings, and where its files lie, as in dvc.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pessimix.config.cards import TaskCard, load_card
from pessimix.config.params import Params
from pessimix.console import exit_on_mistake, showing_results
from pessimix.errors import PessimixError
from pessimix.files import read_json, write_json
from pessimix.model.manifest import Manifest
from pessimix.startup import configure_process
from pessimix.training.selection import DevScores

if TYPE_CHECKING:
    from pessimix.data.dataset import Dataset

FIXED = "fixed"  # the name of the model that the fix makes
RECORD = "run.json"
REPORTS = Path("reports")


@contextmanager
def stage() -> Iterator[None]:
    """Set the process up, show the library's messages, and end with one line for a user's mistake."""
    configure_process()
    with exit_on_mistake(), showing_results():
        yield


@dataclass(frozen=True)
class Run:
    """The folder of one trained or fixed model."""

    folder: Path

    @property
    def record(self) -> dict[str, Any]:
        return read_json(self.folder / RECORD)

    @property
    def key(self) -> str:
        """A hash of all that decided the model."""
        return self.record["fingerprint"]

    @property
    def dev_loss(self) -> float:
        return DevScores(**self.record["dev"]).total_loss

    @property
    def manifest(self) -> Manifest:
        return Manifest.read(self.folder)


@dataclass(frozen=True)
class Task:
    name: str
    params: Params  # with this task's overrides
    card: TaskCard

    @classmethod
    def open(cls, name: str) -> Self:
        params, card = Params.load(), load_card(Path("data/tasks") / f"{name}.yaml")
        params = params.model_copy(update=dict(params.for_task(name)))
        if target := params.export.threshold.target:
            target.positive_among(card.labels)
        return cls(name, params, card)

    @classmethod
    def open_all(cls) -> list[Self]:
        return [cls.open(name) for name in Params.load().tasks]

    @property
    def models(self) -> Path:
        return Path("models", self.name)

    @property
    def predictions(self) -> Path:
        return Path("predictions", self.name)

    @property
    def results(self) -> Path:
        return Path("results", self.name)

    @property
    def scanned(self) -> Path:
        return self.results / "scan"

    @property
    def exported(self) -> Path:
        return self.models / "chosen"

    @property
    def encoder_files(self) -> Path:
        return Path("data/raw/encoder", f"{self.name}.json")

    @property
    def label_column(self) -> str:
        """Its name in the user's training file, which a model then looks for in her other files."""
        return read_json(self.tables("iid") / "label_column.json")

    def raw(self, kind: str) -> Path:
        return Path("data/raw", kind, self.name)

    def tables(self, kind: str) -> Path:
        return Path("data", kind, self.name)

    def dataset(self, kind: str) -> Dataset:
        """`kind` is iid, diagnosis or ood."""
        from pessimix.data.dataset import Dataset

        return Dataset.open(self.tables(kind))

    def run(self, model: str, seed: int | None = None) -> Run:
        """`model` is a method's name, fixed, or ablation: MoS at the chosen K with α = 0. The first seed by default."""
        folder = self.models / FIXED if model == FIXED else self.models / "runs" / model
        return Run(folder / f"seed-{self.params.seeds[0] if seed is None else seed}")

    def sweep_run(self, setting: str, value: float) -> Run:
        """`setting` is experts or alpha."""
        return Run(self.models / "sweep" / setting / str(value))

    def sweep_records(self) -> dict[str, dict[float, dict[str, Any]]]:
        swept: dict[str, list[Any]] = {"experts": self.params.sweep.experts, "alpha": self.params.sweep.alphas}
        return {name: {value: self.sweep_run(name, value).record for value in values} for name, values in swept.items()}

    def final_runs(self) -> dict[str, list[Run]]:
        """Each model's run on each seed."""
        models = ["erm", "mos", "ablation", *self.params.methods, *[FIXED] * self.is_fixed]
        return {model: [self.run(model, seed) for seed in self.params.seeds] for model in models}

    def choose(self, name: str, value: Any) -> None:
        """The file holds the choice alone, so that a new candidate that loses reruns no later stage."""
        write_json(self.models / "choices" / f"{name}.json", value)

    def choice(self, name: str) -> Any:
        return read_json(self.models / "choices" / f"{name}.json")

    @property
    def audited_method(self) -> str:
        """The one whose model is audited and fixed: export.method, or MoS where that names no method."""
        return self.params.export.audited_method

    @property
    def removed_cues(self) -> dict[str, dict[str, Any]]:
        """Those that the card `named`, and those that the diagnosis set `confirmed`. Known once the fix has run."""
        return read_json(self.models / FIXED / "cues.json")

    @property
    def cues(self) -> dict[str, Any]:
        """The card's, whether or not they are removed, and the confirmed ones."""
        return self.card.cues | self.removed_cues["confirmed"]

    @property
    def is_diagnosed(self) -> bool:
        return self.card.diagnosis is not None and self.params.fix.remedy != "none"

    @property
    def is_fixed(self) -> bool:
        return any(self.removed_cues.values())

    @property
    def fix_failures(self) -> list[str]:
        """Why the fix failed, on any seed. Its model is then reported, and never shipped."""
        records = (run.manifest.training["fix"] for run in self.final_runs().get(FIXED, ()))
        return list(dict.fromkeys(failure for record in records for failure in record.get("failures", ())))

    @property
    def evaluation(self) -> dict[str, Any]:
        return read_json(self.results / "evaluation.json")

    def exported_choice(self) -> tuple[str, str]:
        """The model and the rule that `export` in params.yaml names, or else the recommended ones."""
        model, rule, advice = self.params.export.method, self.params.export.rule, self.choice("recommendation")
        if model == FIXED and not self.is_fixed:
            raise PessimixError(f'export.method is "fixed", but "{self.name}" has no cue to remove. Set it to auto.')
        if model == FIXED and self.fix_failures:
            model = rule = "auto"
        if rule != "auto":
            return self.audited_method if model == "auto" else model, rule
        if model in ("auto", advice["model"]):
            return advice["model"], advice["rule"]
        return model, self.run(model).manifest.rule
