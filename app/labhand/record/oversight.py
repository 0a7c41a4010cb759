"""What is seen of running jobs, and what the director makes of it, as events and as state. None of it is evidence."""

from dataclasses import dataclass, field
from typing import Literal

from labhand.record.values import Value

TroubleKind = Literal["too-slow", "stall", "not-a-number", "diverging", "idle-gpu", "no-runs", "interval"]


class RunObserved(Value):
    """How far a running job says that it has come."""

    type: Literal["run-observed"] = "run-observed"
    run: str
    step: float
    total: float | None = None
    moved_at: float  # when the step was last seen to change
    finish_at: float | None = None  # at its recent pace
    is_stale: bool = False


class TroubleSeen(Value):
    type: Literal["trouble-seen"] = "trouble-seen"
    kind: TroubleKind
    detail: str
    run: str | None = None


class DirectorDecided(Value):
    """With no `replan`, the work goes on as it is. Intent: cancel the runs in `stop`."""

    type: Literal["director-decided"] = "director-decided"
    turn: str
    feasible: bool
    useful: bool
    reasons: str
    replan: str = ""
    stop: tuple[str, ...] = ()


class ReplanAnswered(Value):
    type: Literal["replan-answered"] = "replan-answered"
    turn: str
    challenge: bool  # or else it is a new plan
    text: str


OversightEvent = RunObserved | TroubleSeen | DirectorDecided | ReplanAnswered


@dataclass
class Trouble:
    seen: TroubleSeen
    at: float
    turns: list[str] = field(default_factory=list)  # in which the director was told of it
    decision: DirectorDecided | None = None


@dataclass
class Decision:
    decided: DirectorDecided
    answer: ReplanAnswered | None = None


@dataclass
class Oversight:
    troubles: list[Trouble] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)

    @property
    def open_replans(self) -> list[Decision]:
        return [one for one in self.decisions if one.decided.replan and not one.answer]
