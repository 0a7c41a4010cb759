"""A campaign's course: its opening, people's steering, certification and the end."""

from typing import Literal

from pydantic import Field

from labhand.brief.model import Brief, Budget
from labhand.record.memory import Earlier
from labhand.record.succession import Parent, Period
from labhand.record.toolshed import Supply
from labhand.record.values import (
    Artifact,
    Interval,
    Origin,
    Tracking,
    Value,
    Verdict,
)

Until = Literal["resumed", "budget", "connection"]  # what lifts a pause, besides a person


class Opened(Value):
    """What the researcher fixed, and what labhand fixed for them."""

    type: Literal["opened"] = "opened"
    id: str
    title: str
    brief: Brief
    keys: str = ""  # the brief's, as they were typed
    plan: str = ""
    origin: Origin
    baseline: str
    protect: tuple[str, ...] = ()
    environment: Literal["uv", "conda", "image", "machine"] = "machine"
    cluster: str  # which keeps the journal
    pool: tuple[str, ...] = ()  # any others that its runs may go to
    slots: int
    longest_hold: float  # seconds that one run can hold its resources, with the scheduler's rounding and margin
    margin: float = 0  # the most that those add to any time limit
    most_attempts: int = 5  # at one run, when machines fail; segments do not count
    checkpoints: bool = False  # the project keeps them, so a run may be cut into segments
    artifacts: tuple[Artifact, ...] = ()  # those that the brief names
    supplies: tuple[Supply, ...] = ()  # likewise, of the toolshed
    tracking: Tracking | None = None
    permission: str = ""  # why it may run, in words
    seeds: tuple[int, ...]  # shared by the baseline and every candidate until certification
    validation: bool = False  # one smoke run, in place of the brief's work
    memory: tuple[Earlier, ...] = ()  # newest first
    parent: Parent | None = None
    period: Period | None = None  # of a standing campaign

    @property
    def clusters(self) -> tuple[str, ...]:
        return self.cluster, *self.pool


class GuidanceReceived(Value):
    type: Literal["guidance-received"] = "guidance-received"
    comment: int
    author: str
    text: str
    island: str = ""


class CommentAnswered(Value):
    """Intent: reply to a member's command."""

    type: Literal["comment-answered"] = "comment-answered"
    comment: int
    author: str
    reply: str  # its template's name
    facts: dict[str, str] = Field(default_factory=dict)


class BudgetChanged(Value):
    type: Literal["budget-changed"] = "budget-changed"
    budget: Budget
    by: str
    comment: int


class Paused(Value):
    type: Literal["paused"] = "paused"
    reason: str
    until: Until = "resumed"
    comment: int | None = None


class Resumed(Value):
    type: Literal["resumed"] = "resumed"
    comment: int | None = None


class ExplorationClosed(Value):
    type: Literal["exploration-closed"] = "exploration-closed"
    reason: str


class CertificationPlanned(Value):
    """Fixed before the first of its runs, and never extended."""

    type: Literal["certification-planned"] = "certification-planned"
    candidate: str
    seeds: tuple[int, ...]
    error: float  # one-sided


class Concluded(Value):
    """The outcome is settled. What still runs is then cancelled, and `Ended` follows."""

    type: Literal["concluded"] = "concluded"
    state: Literal["done", "stopped", "failed"]
    reason: str
    verdict: Verdict | None = None
    interval: Interval | None = None
    run: str | None = None  # the one to blame
    comment: int | None = None


class Ended(Value):
    type: Literal["ended"] = "ended"


class RecordDisturbed(Value):
    """Someone else wrote to the record's branch. What they wrote is not believed."""

    type: Literal["record-disturbed"] = "record-disturbed"
    commit: str


CourseEvent = (
    Opened
    | GuidanceReceived
    | CommentAnswered
    | BudgetChanged
    | Paused
    | Resumed
    | ExplorationClosed
    | CertificationPlanned
    | Concluded
    | Ended
    | RecordDisturbed
)
