"""What the researcher fixed. A brief's JSON dump is its one normal form, and validates back to an equal brief."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    field_validator,
    model_serializer,
    model_validator,
)

from labhand.brief.evidence import Instruments, Test
from labhand.brief.grid import Values
from labhand.brief.monitor import Director, Monitor
from labhand.brief.space import Choices, Range, Search
from labhand.reading import patterns
from labhand.reading.fields import (
    ONE_OR_MORE,
    ONE_OR_MORE_NAMES,
    Count,
    Dollars,
    Flag,
    Fraction,
    Hours,
    Megabytes,
    Name,
    Names,
    Number,
    PositiveCount,
    PositiveHours,
    Seconds,
    Section,
    Text,
    one_of,
)
from labhand.reading.wording import quoted

__all__ = [
    "Brief",
    "Budget",
    "BudgetDefaults",
    "Choices",
    "Crew",
    "Env",
    "Goal",
    "Guard",
    "Kind",
    "Metric",
    "Noise",
    "Range",
    "Resources",
    "Search",
    "Settings",
]

Kind = Literal["optimize", "investigate", "task", "falsify", "sweep"]
Crew = Literal["solo", "team", "islands", "search", "none"]
Goal = Literal["minimize", "maximize"]
Noise = Literal["seed", "timing", "none"]

HOUR = 3600.0
MOST_ISLANDS, LONGEST_DIRECTION = 8, 500
WALL_SECONDS = "wall_seconds"  # of a run's command, measured by labhand


class Metric(Section):
    name: Name
    goal: Annotated[Goal, one_of(Goal, minimise="minimize", min="minimize", maximise="maximize", max="maximize")]
    target: Number | None = None
    noise: Annotated[Noise, one_of(Noise)] = "seed"
    pattern: str | None = None

    @field_validator("pattern")
    @classmethod
    def _one_group(cls, pattern: str) -> str:
        if (groups := patterns.compiled(pattern).groups) != 1:
            raise ValueError(rf"this needs exactly one group, around the number, as in 'loss=(\S+)'. It has {groups}.")
        return pattern


class Guard(Section):
    name: Name
    at_least: Number | None = None
    at_most: Number | None = None
    within: Fraction | None = None  # of the baseline's value

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.at_least is None and self.at_most is None and self.within is None:
            raise ValueError("this guard sets no bound. Add at_least, at_most or within.")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError(f"nothing is at least {self.at_least:g} and at most {self.at_most:g}. Swap the two.")
        return self


class Budget(Section):
    runs: PositiveCount = 100
    cpu_hours: PositiveHours = 500.0
    gpu_hours: Hours = 24.0
    usd: Dollars = 20.0
    tokens: Count = 20_000_000
    deadline: Seconds = 72 * HOUR


class BudgetDefaults(Section):
    """A lab's values for the budget keys that a brief leaves out."""

    runs: PositiveCount | None = None
    cpu_hours: PositiveHours | None = None
    gpu_hours: Hours | None = None
    usd: Dollars | None = None
    tokens: Count | None = None
    deadline: Seconds | None = None


class CpuRun(Section):
    """The most for a run with no GPU. What is left out is as under `resources`."""

    cpus: PositiveCount | None = None
    mem: Megabytes | None = None
    time: Seconds | None = None


class Resources(Section):
    """The most that one run may use. GPUs, CPUs and memory are for each node."""

    gpus: Count = 0
    gpu_type: Name | None = None
    cpus: PositiveCount = 1
    mem: Megabytes | None = None
    time: Seconds = HOUR
    nodes: PositiveCount = 1
    ranks: PositiveCount = 1  # copies of the command, on all nodes together
    cpu_run: CpuRun | None = None

    def without_gpus(self) -> "Resources":
        limits = self.cpu_run.model_dump(exclude_none=True) if self.cpu_run else {}
        alone = {"nodes": 1, "ranks": 1} if self.gpus else {}
        return self.model_copy(update={"gpus": 0, "gpu_type": None, "cpu_run": None, **alone, **limits})


class Env(Section):
    """Typed, and dumped, as `uv`, `machine`, `{conda: NAME_OR_PATH}` or `{image: PATH_OR_URL}`."""

    kind: Literal["uv", "machine", "conda", "image"]
    name: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_typed(cls, value: Any) -> Any:
        match value:
            case str() if value.lower() in ("uv", "machine"):
                return {"kind": value.lower()}
            case str() if re.fullmatch(r"\w+://\S+|.+\.sif", value.strip()):
                return {"kind": "image", "name": value}
            case {"conda": str(name)} | {"image": str(name)} if len(value) == 1:
                return {"kind": next(iter(value)), "name": name}
            case Env() | {"kind": "conda" | "image", "name": str()}:
                return value
            case {"kind": "uv" | "machine"} if value.get("name") is None:
                return value
        forms = "uv, machine, {conda: NAME_OR_PATH} or {image: PATH_OR_URL}"
        raise ValueError(f"expected {forms}, but found {quoted(value)}.")

    @model_serializer
    def _as_typed(self) -> str | dict[str, str]:
        return {self.kind: self.name} if self.name else self.kind


def artifact_name(name: str) -> str:
    if re.fullmatch(r"r\d+", name):
        raise ValueError(f"{quoted(name)} is the name of a run. Choose another.")
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.ASCII):
        raise ValueError(f"{quoted(name)} cannot name an artifact. Use up to 64 letters, digits, '.', '_' and '-'.")
    return name


def different_directions(typed: tuple[str, ...]) -> tuple[str, ...]:
    if typed and not 2 <= len({one.casefold() for one in typed}) == len(typed) <= MOST_ISLANDS:
        raise ValueError(f"give a list of 2 to {MOST_ISLANDS} different directions, as in [the optimizer, the data].")
    if any(len(one) > LONGEST_DIRECTION for one in typed):
        raise ValueError(f"say each direction in {LONGEST_DIRECTION} characters or fewer.")
    return typed


def _period(typed: object) -> object:
    words = {"weekly": "7d", "daily": "1d", "true": "7d", "yes": "7d", "false": None, "no": None}
    return words.get(typed.strip().lower(), typed) if isinstance(typed, str) else typed


def _artifact_version(typed: str) -> str:
    name, at, version = typed.partition("@")
    if at and not re.fullmatch(r"[0-9a-f]{8,64}", version):
        raise ValueError(f"{quoted(typed)} has no hash after its @. Give at least 8 digits of the one in its receipt.")
    return artifact_name(name) + at + version


def _variable_name(name: str) -> str:
    """Never repeats the value, which may be the secret itself."""
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
        raise ValueError("give only the secret's name, in capitals, such as WANDB_API_KEY.")
    return name


def _one_or_a_pool(typed: object) -> str | tuple[str, ...] | None:
    names: tuple[str, ...] = tuple(dict.fromkeys(TypeAdapter(Names).validate_python(typed)))
    return names if len(names) > 1 else next(iter(names), None)


class Settings(Section):
    """The keys of the front matter."""

    kind: Annotated[Kind, one_of(Kind, optimise="optimize")]
    crew: Annotated[Crew, one_of(Crew)] = "solo"
    directions: Annotated[
        tuple[Name, ...], ONE_OR_MORE, AfterValidator(different_directions)
    ] = ()  # one for each island
    model: Name | None = None  # one that the lab offers, in place of its usual one
    director: Director = "auto"
    monitor: Monitor = Monitor()
    metric: Metric | None = None
    guard: Annotated[tuple[Guard, ...], ONE_OR_MORE] = ()
    run: Text | None = None
    pilot: Text | None = None  # a cheaper command, which only screens ideas
    score: Text | None = None
    checks: Annotated[tuple[Text, ...], ONE_OR_MORE] = ()
    protect: Names = ()
    base: Name | None = None
    data: Names = ()
    held_out: Names = ()
    tools: Names = ()  # of the lab's toolshed
    final_split: Flag = False  # the scorer has a split that only certification uses
    continues: Name | None = None  # an issue's number, or a state folder
    inherit: Names = ()  # of that campaign: runs such as r4, their files such as r4/mesh.h5, and artifacts
    standing: Annotated[Seconds | None, BeforeValidator(_period)] = None  # how often the budget is given anew
    budget: Budget = Budget()
    resources: Resources = Resources()
    cluster: Annotated[str | tuple[str, ...] | None, BeforeValidator(_one_or_a_pool)] = None
    slots: PositiveCount | None = None
    network: Flag = False
    secrets: Annotated[tuple[Annotated[Name, AfterValidator(_variable_name)], ...], ONE_OR_MORE_NAMES] = ()
    setup: Text | None = None  # run once, where there is a network
    artifacts: Annotated[tuple[Annotated[Name, AfterValidator(_artifact_version)], ...], ONE_OR_MORE_NAMES] = ()
    publish: Annotated[Name, AfterValidator(artifact_name)] | None = None
    env: Env | None = None  # None: decide from the project
    search: Search | None = None
    test: Test | None = None
    instruments: Instruments = Instruments()
    methods_review: Flag = False  # the critic reads a hypothesis and its code before any run
    grid: dict[Name, Values] = Field(default_factory=dict)
    repeats: PositiveCount = 1  # of each point of the grid, each on a seed of its own

    @property
    def clusters(self) -> tuple[str, ...]:
        return (self.cluster,) if isinstance(self.cluster, str) else self.cluster or ()

    @property
    def inputs(self) -> list[tuple[str, str]]:
        """Each path under `data` and `held_out`, after its key."""
        return [*(("data", path) for path in self.data), *(("held_out", path) for path in self.held_out)]

    @property
    def is_timed(self) -> bool:
        return bool(self.metric and self.metric.noise == "timing")

    @property
    def uses_model(self) -> bool:
        return self.crew not in ("search", "none")

    @property
    def sizes_runs(self) -> bool:
        """Whether agents choose each run's resources, within `resources`."""
        return self.uses_model and not self.metric

    @property
    def grid_runs(self) -> int:
        return math.prod(map(len, self.grid.values())) * self.repeats

    @field_validator("secrets", "artifacts")
    @classmethod
    def _once_each(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))

    @field_validator("base")
    @classmethod
    def _not_an_option(cls, base: str) -> str:
        if base.startswith("-"):
            raise ValueError(f"{quoted(base)} cannot be a branch or a commit: it starts with a dash.")
        return base


class Brief(Settings):
    title: str = ""
    prose: str = ""
