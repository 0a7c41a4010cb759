"""The values that events carry."""

import hashlib
from typing import Literal

from pydantic import BaseModel, ConfigDict

from labhand.brief.model import Resources

Role = Literal["lead", "analyst", "implementer", "critic", "director", "reporter", "drafter"]
Purpose = Literal[
    "baseline", "pilot", "trial", "screen", "ablation", "certify", "smoke", "task", "check", "sweep", "test", "probe"
]
Standing = Literal["proposed", "screening", "doubtful", "passed", "accepted", "dropped"]
Verdict = Literal[
    "improved", "not-confirmed",  # of an optimization
    "accepted", "not-accepted",  # of a task or an investigation
    "supported", "falsified", "repaired", "unresolved",  # of a hypothesis
    "complete", "incomplete",  # of a sweep
]  # fmt: skip
TurnEnding = Literal["ended", "out-of-budget", "needs-person", "failed", "timeout", "interrupted"]
Parameter = bool | int | float | str | None

BASELINE = "baseline"


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Origin(Value):
    """Where the brief came from: a folder, or an issue."""

    project: str  # a path, or owner/name
    owner: str = ""
    issue: int | None = None
    branch: str = ""  # what a pull request merges into
    private: bool = True
    prefix: str = ""  # the folder's path inside the repository that holds it


class Cost(Value):
    cpu_hours: float = 0
    gpu_hours: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(cpu_hours=self.cpu_hours + other.cpu_hours, gpu_hours=self.gpu_hours + other.gpu_hours)


class Artifact(Value):
    """A folder that a run published. Nothing writes to it again."""

    name: str
    sha256: str  # of the sorted list of its files' hashes and names
    size: int
    files: int
    cluster: str
    path: str


class Used(Value):
    """A tool or a data set of the toolshed, as a job had it."""

    name: str
    kind: Literal["tool", "data"]
    version: str
    identity: str


class Tracking(Value):
    """Where a campaign's runs appear in W&B."""

    site: str
    entity: str
    project: str


class RunSpec(Value):
    """What a run is. Two requests with the same `key` are one run."""

    commit: str
    command: str
    seed: int
    resources: Resources = Resources()
    inputs: tuple[str, ...] = ()
    uses: tuple[Artifact, ...] = ()
    publish: str = ""  # the name of the artifact that it makes
    smoke: bool = False
    repeat: int = 0
    rerun: int = 0  # which of the campaign's reruns it belongs to

    @property
    def key(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


class Output(Value):
    path: str
    sha256: str
    size: int
    left_at: str = ""  # HOST:PATH, if it was too large to come back over SSH


class Receipt(Value):
    """How one attempt at a run ended. Only a complete one has metrics. A continued one was a segment."""

    status: Literal["complete", "incomplete", "lost", "continued", "cancelled"]
    problem: str = ""
    metrics: dict[str, float] = {}
    exit_status: int | None = None
    cluster: str = ""
    job: str = ""
    machine: str = ""
    cpu: str = ""  # the models that it ran on
    gpu: str = ""
    environment: str = ""  # its identity
    toolshed: tuple[Used, ...] = ()
    started: float | None = None
    ended: float | None = None
    seconds: float | None = None  # that its command ran, if it started
    cost: Cost = Cost()
    sandboxed: bool = False
    folder: str = ""
    outputs: tuple[Output, ...] = ()
    unlisted_outputs: int = 0
    log_tail: str = ""  # of the stage that failed
    artifact: Artifact | None = None
    unsynced: str = ""  # why its W&B run was not uploaded


class Account(Value):
    """An agent's part of a campaign's account. Its texts may hold formulas in braces, which views fill in."""

    answer: str
    limits: str = ""
    next_steps: str = ""
    brief: str = ""  # for an optimization that it recommends


class Figure(Value):
    run: str
    path: str  # among its outputs, and in the record


class Tolerance(Value):
    amount: float
    relative: bool = False  # to the finer run's value


class Share(Value):
    """What one change seemed to add to the metric, on the runs that chose it. Positive is better."""

    gain: float
    error: float  # standard


class Interval(Value):
    """The paired comparison of a certification. `gain` is positive when the candidate is better."""

    baseline: float
    candidate: float
    gain: float
    low: float
    high: float
