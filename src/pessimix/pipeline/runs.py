"""A run's recipe, which decides its result, and the record that it leaves beside its model."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from pessimix.files import fingerprint, read_json
from pessimix.pipeline import paths

RECORD = "run.json"


@dataclass(frozen=True)
class Recipe:
    task: str
    method: str
    settings: dict[str, Any]
    seed: int
    training: dict[str, Any]
    devices: int
    sets: dict[str, Any]  # what the encode stage says of train and dev
    code: dict[str, str]
    erm: str | None  # the fingerprint of the ERM run that a baseline may start from
    precision: str = "auto"

    @classmethod
    def from_stamps(cls, task: str, method: str, seed: int, **settings: float) -> Self:
        stamp = read_json(paths.stamp(task, f"methods/{method}"))
        training = read_json(paths.stamp(task, "training"))
        is_baseline = method not in ("erm", "mos")
        return cls(
            task=task,
            method=method,
            settings=stamp["settings"] | settings,
            seed=seed,
            training=training["settings"],
            devices=training["devices"],
            sets={name: read_json(paths.encoded(task, "iid", name) / "about.json") for name in ("train", "dev")},
            code=read_json(paths.code_stamp("train")) | stamp["code"],
            erm=cls.from_stamps(task, "erm", seed).fingerprint if is_baseline else None,
            precision=training["precision"],
        )

    @property
    def fingerprint(self) -> str:
        return fingerprint(asdict(self))

    @property
    def name(self) -> str:
        mixture = f" K={self.settings['experts']} α={self.settings['alpha']:g}" if self.method == "mos" else ""
        return f"{self.method}{mixture} seed={self.seed}"

    def is_in(self, folder: Path) -> bool:
        return holds_run(folder, self.fingerprint)

    def describe(self) -> dict[str, Any]:
        """The part of the record that is known before training."""
        return {
            "task": self.task,
            "name": self.name,
            "fingerprint": self.fingerprint,
            "params": {
                "method": self.method,
                "seed": self.seed,
                **self.settings,
                "encoder": self.sets["train"]["encoder"]["settings"],
                "training": self.training,
                "devices": self.devices,
            },
            "data": {name: about["data"] for name, about in self.sets.items()},
        }


def read_record(folder: Path) -> dict[str, Any]:
    return read_json(folder / RECORD)


def holds_run(folder: Path, run_fingerprint: str) -> bool:
    try:
        return read_record(folder)["fingerprint"] == run_fingerprint
    except FileNotFoundError:
        return False


def final_runs() -> Iterator[tuple[str, int]]:
    """(model, seed) of each method's runs. They come from params, since old runs stay on disk."""
    runs = read_json(paths.shared_stamp("runs"))
    return ((model, seed) for model in runs["models"] for seed in runs["seeds"])


def seeds() -> list[int]:
    return read_json(paths.shared_stamp("runs"))["seeds"]


def first_seed() -> int:
    """The seed of the sweep, and so of the chosen model."""
    return seeds()[0]


def audited_method(task: str) -> str:
    """The one whose model is audited and fixed: export.method, or MoS where that names no method."""
    return read_json(paths.stamp(task, "method"))


def sweep_records(task: str, setting: str) -> dict[float, dict[str, Any]]:
    values = read_json(paths.shared_stamp(setting))
    return {value: read_record(paths.sweep_run(task, setting, value)) for value in values}
