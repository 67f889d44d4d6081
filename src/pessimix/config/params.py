"""The schema of params.yaml."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    create_model,
    field_validator,
    model_validator,
)

from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.config.settings import (
    DEFAULT_BUDGET,
    DEFAULT_TOLERANCE,
    FIX_REMEDIES,
    DeviceSettings,
    EncoderSettings,
    PenaltySettings,
    ThresholdTarget,
    TrainingSettings,
    require_rule,
)
from pessimix.config.yaml_files import load_typed_yaml
from pessimix.errors import PessimixError
from pessimix.limits import MAX_EXPERTS, MAX_SEED


def _distinct(values: list[Any]) -> list[Any]:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"{repeated[0]} is listed twice")
    return values


def _dotted(values: Any) -> Any:
    """Nested keys joined by dots, since `dvc exp run -S +floors.a.b=1` writes {a: {b: 1}}."""
    if not isinstance(values, dict):
        return values
    flat: dict[str, Any] = {}
    for key, value in values.items():
        inner = _dotted(value)
        flat |= {f"{key}.{name}": inner[name] for name in inner} if isinstance(inner, dict) else {key: value}
    return flat


RETIRED_RULE = "budgeted"  # older params may name it, and then get the default
FLAG_WORDS = {"yes": True, "on": True, "no": False, "off": False}  # which YAML 1.2 reads as text
Choices = (Field(min_length=1), AfterValidator(_distinct))
TaskName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataParams(Section):
    max_train_rows: PositiveInt | None = None
    max_eval_rows: PositiveInt | None = None
    dev_fraction: float = Field(default=0.1, gt=0, lt=1)
    separate_test: bool = True


class SweepParams(Section):
    experts: Annotated[list[Annotated[int, Field(ge=2, le=MAX_EXPERTS, strict=True)]], *Choices]
    # A whole number stays one, since it names a run's folder.
    alphas: Annotated[list[Annotated[int | float, Field(ge=0)]], *Choices]


class ThresholdParams(Section):
    positive: str | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    max_false_positive_rate: float | None = None

    @property
    def target(self) -> ThresholdTarget | None:
        if self.positive is None and any(value is not None for value in self.model_dump().values()):
            raise ValueError("name the label that the target is about with `positive`")
        return None if self.positive is None else ThresholdTarget(**self.model_dump())

    @field_validator("positive", mode="before")
    @classmethod
    def _as_text(cls, label: object) -> object:
        return str(label).lower() if isinstance(label, int) else label

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        _ = self.target
        return self


class ExportParams(Section):
    # The presets set both to auto. A params file that has neither goes on exporting what it did.
    method: str = "mos"
    rule: str = "mixture"
    threshold: ThresholdParams = ThresholdParams()
    registered_name: str | None = None  # in MLflow. None: the task's

    @property
    def audited_method(self) -> str:
        return "mos" if self.method in ("auto", "fixed") else self.method

    @field_validator("rule")
    @classmethod
    def _check_rule(cls, rule: str) -> str:
        rule = "auto" if rule == RETIRED_RULE else rule
        if rule != "auto":
            require_rule(rule)
        return rule


class FixParams(Section):
    remedy: str = "auto"
    strength: float = Field(default=1.0, ge=0, le=1)  # how much of each cue's link to take away
    # None: as the model was trained.
    epochs: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None

    @field_validator("remedy")
    @classmethod
    def _check_remedy(cls, remedy: str) -> str:
        if remedy not in (*FIX_REMEDIES, "none"):
            raise ValueError(f"expected {', '.join(FIX_REMEDIES)}, or none to fix nothing")
        return remedy


class ReportParams(Section):
    examples: bool = True  # whether the page may quote rows of the data
    patterns: PositiveInt = 10


class SlurmParams(Section):
    # A job that needs longer is requeued. Under ten minutes it might never reach a checkpoint.
    minutes: int = Field(default=240, ge=10)
    # sbatch's, without the dashes. A flag that takes no value is `true`.
    options: dict[Annotated[str, Field(pattern=r"^[a-z][a-z-]*$")], bool | int | str] = {}

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, bool | int | str]) -> dict[str, bool | int | str]:
        if "time" in options:
            raise ValueError("set the time limit with compute.slurm.minutes")
        if taken := sorted(options.keys() & {"array", "job-name", "output", "error", "nodes", "ntasks"}):
            raise ValueError(f"`pessimix sweep` sets {taken[0]} itself. Remove it")
        return {name: FLAG_WORDS.get(str(value).lower(), value) for name, value in options.items()}


class ComputeParams(Section):
    device: str = DeviceSettings.device
    precision: str = DeviceSettings.precision
    devices: PositiveInt = 1  # for each training
    slurm: SlurmParams = SlurmParams()

    @property
    def device_settings(self) -> DeviceSettings:
        return DeviceSettings(self.device, self.precision)

    @model_validator(mode="after")
    def _check_device(self) -> Self:
        if ":" in self.device_settings.device and self.devices > 1:
            raise ValueError(f"device names one card, but devices is {self.devices}. Set device to cuda")
        return self


class TaskParams(Section):
    """The sections that `overrides` can change for one task."""

    data: DataParams = DataParams()
    encoder: EncoderSettings = EncoderSettings()
    training: TrainingSettings = TrainingSettings()
    penalty: PenaltySettings = PenaltySettings()
    methods: dict[str, dict[str, Any] | None]
    mining: MiningSettings = MiningSettings()
    scoring: ScoringSettings = ScoringSettings()
    budget: float = Field(DEFAULT_BUDGET, ge=0, le=100)  # points of dev accuracy that a recommended model may cost
    tolerance: float = Field(DEFAULT_TOLERANCE, ge=0, lt=100)  # points that a slice may lose to the plain classifier
    export: ExportParams = ExportParams()
    fix: FixParams = FixParams()

    @field_validator("mining", mode="before")
    @classmethod
    def _without_retired_rule(cls, mining: Any) -> Any:
        return mining | {"rule": None} if isinstance(mining, dict) and mining.get("rule") == RETIRED_RULE else mining

    @model_validator(mode="after")
    def _check_methods(self) -> Self:
        for name in self.methods:
            if name in ("erm", "mos"):
                raise ValueError(f"`methods` lists {name}, but it always runs. Remove it there")
        if self.export.audited_method not in (trained := dict.fromkeys(["mos", "erm", *self.methods])):
            raise ValueError(
                f'export.method is "{self.export.method}", but the pipeline trains {", ".join(trained)}. '
                "Name one of those, auto or fixed, or list it under `methods`"
            )
        return self


class Params(TaskParams):
    tasks: Annotated[list[TaskName], *Choices]
    seeds: Annotated[list[Annotated[int, Field(ge=0, le=MAX_SEED, strict=True)]], *Choices]
    sweep: SweepParams
    report: ReportParams = ReportParams()
    compute: ComputeParams = ComputeParams()
    # By the names that `dvc metrics diff` prints.
    floors: Annotated[dict[str, Annotated[float, Field(ge=0, le=1)]], BeforeValidator(_dotted)] = {}
    ceilings: Annotated[dict[str, Annotated[float, Field(ge=0)]], BeforeValidator(_dotted)] = {}
    overrides: dict[str, dict[str, Any]] = {}

    @field_validator("ceilings")
    @classmethod
    def _check_ceilings(cls, ceilings: dict[str, float]) -> dict[str, float]:
        """15 for 15% would be a gate that cannot fail."""
        for name, ceiling in ceilings.items():
            if ceiling > 1 and not name.partition(".")[2].startswith(("shortcuts", "chosen")):
                raise ValueError(f"{name} is a fraction, so its ceiling must be at most 1, such as 0.15")
        return ceilings

    @classmethod
    def load(cls, path: Path = Path("params.yaml")) -> Self:
        try:
            params = cls.model_validate(load_typed_yaml(path, "params file"))
        except ValidationError as error:
            raise mistake(str(path), error) from None
        for task in params.overrides:
            if not path.with_name("data").joinpath("tasks", f"{task}.yaml").exists() and task not in params.tasks:
                raise PessimixError(f'{path} has overrides for "{task}", but there is no such task.')
            params.for_task(task)
        return params

    def for_task(self, task: str) -> TaskParams:
        shared = self.model_dump(include=set(TaskParams.model_fields))
        try:
            params = TaskParams.model_validate(merged(shared, self.overrides.get(task, {})))
        except ValidationError as error:
            raise mistake(f"overrides.{task} in params.yaml", error) from None
        if extra := [name for name in params.methods if name not in self.methods]:
            raise PessimixError(f"overrides.{task} sets {extra[0]}, which `methods` does not list. List it there.")
        return params


def merged(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: merged(base.get(key), value) for key, value in changes.items()}
    return changes


def mistake(place: str, error: ValidationError) -> PessimixError:
    problems = []
    for problem in error.errors():
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            message = "unknown key"
        elif not isinstance(problem["input"], dict | list):
            message += f" (found {problem['input']!r})"
        problems.append(f"{'.'.join(map(str, problem['loc']))}: {message}".removeprefix(": "))
    return PessimixError(f"{place} has a mistake: {'; '.join(problems)}.")


def parse_settings(kind: Any, values: Any, place: str) -> Any:
    """A settings dataclass from YAML or the command line, with its types checked and unknown keys refused."""
    try:
        return create_model("Settings", __base__=Section, settings=(kind, ...))(settings=values).settings  # type: ignore[attr-defined, call-arg]
    except ValidationError as error:
        raise mistake(place, error) from None
