"""Everything that can happen to a campaign. An event marked "intent" is recorded before the effect that it asks for."""

from typing import Annotated, Literal

from pydantic import Field

from labhand.brief.model import Brief
from labhand.record.values import (
    Cost,
    Interval,
    Origin,
    Parameter,
    Purpose,
    Receipt,
    Role,
    RunSpec,
    Standing,
    TurnEnding,
    Value,
    Verdict,
)

FORMAT = 1

Declined = Literal["edited", "unknown-command", "over", "not-paused", "already-paused"]


class Opened(Value):
    """What the researcher fixed, and what labhand fixed for them."""

    type: Literal["opened"] = "opened"
    id: str
    title: str
    brief: Brief
    plan: str = ""
    origin: Origin
    baseline: str
    protect: tuple[str, ...] = ()
    environment: Literal["uv", "conda", "machine"] = "machine"
    cluster: str
    slots: int
    longest_hold: float  # seconds that one run can hold its resources, with the scheduler's rounding and margin
    seeds: tuple[int, ...]  # shared by the baseline and every candidate until certification


class TrialWanted(Value):
    """Intent: the search is to propose a candidate."""

    type: Literal["trial-wanted"] = "trial-wanted"


class CandidateProposed(Value):
    type: Literal["candidate-proposed"] = "candidate-proposed"
    candidate: str
    commit: str
    parent: str
    title: str
    rationale: str = ""
    arguments: str = ""
    parameters: dict[str, Parameter] = Field(default_factory=dict)


class CandidateJudged(Value):
    type: Literal["candidate-judged"] = "candidate-judged"
    candidate: str
    standing: Standing
    reason: str
    turn: str | None = None  # the critic's, when code did not decide


class RunRequested(Value):
    type: Literal["run-requested"] = "run-requested"
    run: str
    candidate: str
    purpose: Purpose
    spec: RunSpec
    turn: str | None = None


class RunAdmitted(Value):
    """Intent: submit the run's next attempt."""

    type: Literal["run-admitted"] = "run-admitted"
    run: str
    seconds: float
    reservation: Cost


class RunSubmitted(Value):
    type: Literal["run-submitted"] = "run-submitted"
    run: str
    job: str


class RunProgressed(Value):
    type: Literal["run-progressed"] = "run-progressed"
    run: str
    running: bool
    reason: str = ""


class CancelRequested(Value):
    """Intent: cancel the run's job."""

    type: Literal["cancel-requested"] = "cancel-requested"
    run: str


class RunEnded(Value):
    type: Literal["run-ended"] = "run-ended"
    run: str
    receipt: Receipt
    again: bool = False  # the machine failed, so the run goes back to the queue


class TurnStarted(Value):
    """Intent: give a role a turn."""

    type: Literal["turn-started"] = "turn-started"
    turn: str
    role: Role
    candidate: str  # what its checkout holds
    guidance: tuple[int, ...] = ()  # not given to an agent before


class ModelUsed(Value):
    type: Literal["model-used"] = "model-used"
    turn: str
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None = None
    usd: float | None = None
    estimated: bool = False


class FindingPosted(Value):
    type: Literal["finding-posted"] = "finding-posted"
    turn: str
    text: str
    runs: tuple[str, ...]


class WorkFinished(Value):
    """The crew has nothing more to try. For a task, `candidate` is its output."""

    type: Literal["work-finished"] = "work-finished"
    summary: str
    turn: str | None = None
    candidate: str | None = None


class TurnEnded(Value):
    type: Literal["turn-ended"] = "turn-ended"
    turn: str
    ending: TurnEnding
    detail: str = ""


class GuidanceReceived(Value):
    type: Literal["guidance-received"] = "guidance-received"
    comment: int
    author: str
    text: str


class CommentDeclined(Value):
    """Intent: tell a member why their comment did nothing."""

    type: Literal["comment-declined"] = "comment-declined"
    comment: int
    author: str
    why: Declined


class Paused(Value):
    type: Literal["paused"] = "paused"
    reason: str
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


class PullOpened(Value):
    type: Literal["pull-opened"] = "pull-opened"
    number: int
    url: str


class PullClosed(Value):
    type: Literal["pull-closed"] = "pull-closed"


class RecordDisturbed(Value):
    """Someone else wrote to the record's branch. What they wrote is not believed."""

    type: Literal["record-disturbed"] = "record-disturbed"
    commit: str


Event = (
    Opened
    | TrialWanted
    | CandidateProposed
    | CandidateJudged
    | RunRequested
    | RunAdmitted
    | RunSubmitted
    | RunProgressed
    | CancelRequested
    | RunEnded
    | TurnStarted
    | ModelUsed
    | FindingPosted
    | WorkFinished
    | TurnEnded
    | GuidanceReceived
    | CommentDeclined
    | Paused
    | Resumed
    | ExplorationClosed
    | CertificationPlanned
    | Concluded
    | Ended
    | PullOpened
    | PullClosed
    | RecordDisturbed
)


class Entry(Value):
    """One line of the journal."""

    v: int
    seq: int
    at: float
    event: Annotated[Event, Field(discriminator="type")]
