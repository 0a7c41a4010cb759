"""A campaign as its events leave it. Only `fold` writes to these."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from labhand.brief.model import Brief, Metric
from labhand.record import events
from labhand.record.commitments import Hypothesis, RegisteredTest
from labhand.record.ideas import Idea, Team
from labhand.record.oversight import Oversight, RunObserved, Trouble
from labhand.record.reruns import Rerun
from labhand.record.succession import DraftWanted, FollowUp
from labhand.record.toolshed import Dealings
from labhand.record.tuning import Tuning
from labhand.record.values import (
    BASELINE,
    Account,
    Artifact,
    Cost,
    Parameter,
    Purpose,
    Receipt,
    Role,
    RunSpec,
    Share,
    Standing,
    TurnEnding,
)


@dataclass
class Run:
    id: str
    candidate: str
    purpose: Purpose
    spec: RunSpec
    since: float  # when it entered its present phase
    name: str = ""
    serves: str = ""
    refines: str = ""
    instruments: tuple[str, ...] = ()
    baseline: str = ""  # the commit whose scorer judges it
    original: "Run | None" = None  # which a rerun repeats with it
    holds: frozenset[str] = frozenset()  # the candidates whose changes it tests
    riders: tuple[str, ...] = ()  # those that are not in its own candidate's commit
    is_ready: bool = True  # its riders have been merged
    glimpse: float | None = None
    observed: RunObserved | None = None  # of the attempt under way
    troubles: list[Trouble] = field(default_factory=list)
    stopped_by: str = ""  # the director's turn
    stopped_early: bool = False
    attempt: int = 0
    admission: events.RunAdmitted | None = None  # of the attempt under way
    admitted_at: float = 0
    placement: events.RunPlaced | None = None
    submission: events.RunSubmitted | None = None
    running: bool = False
    pending_reason: str = ""
    cancelling: bool = False
    earlier: list[Receipt] = field(default_factory=list)  # of attempts that were lost, and of segments
    receipt: Receipt | None = None
    is_timed: bool = False  # then it starts afresh once lost, since nobody knows how long the lost work took

    @property
    def job(self) -> str | None:
        return self.submission.job if self.submission else None

    @property
    def restarts(self) -> int:
        return sum(receipt.status == "lost" for receipt in self.earlier)

    @property
    def seconds_done(self) -> float:
        """In the segments that have ended, and that it goes on from."""
        kept = takewhile(lambda one: not (self.is_timed and one.status == "lost"), reversed(self.earlier))
        return sum(receipt.seconds or 0 for receipt in kept if receipt.status == "continued")

    @property
    def cost(self) -> Cost:
        return sum((receipt.cost for receipt in self.earlier), self.receipt.cost if self.receipt else Cost())

    @property
    def is_compared(self) -> bool:
        return self.purpose in ("baseline", "pilot", "trial", "screen", "ablation", "certify", "test")

    @property
    def complete(self) -> bool:
        return self.receipt is not None and self.receipt.status == "complete"

    @property
    def lacked_environment(self) -> bool:
        """Only then does an attempt end before it has a folder."""
        return self.receipt is not None and self.receipt.status == "incomplete" and not self.receipt.folder

    @property
    def metrics(self) -> dict[str, float]:
        return self.receipt.metrics if self.receipt else {}


@dataclass
class Candidate:
    id: str
    commit: str
    title: str
    parent: str | None = None
    rationale: str = ""
    arguments: str = ""
    parameters: dict[str, Parameter] = field(default_factory=dict)
    standing: Standing = "proposed"
    reason: str = ""
    reviewed: bool = False
    refuted: bool = False
    clashes: bool = False
    made_from: frozenset[str] = frozenset()  # of an agent's trial: every change in the commit that was searched
    share: Share | None = None  # as estimated when it passed
    vetoed_by: str = ""
    promoted_by: str = ""
    account: Account | None = None  # that it was handed in with
    screens: list[Run] = field(default_factory=list)  # its own runs on the shared seeds
    pilots: list[Run] = field(default_factory=list)
    holds: frozenset[str] = frozenset()  # itself, and the candidates that it was built on
    conflicts: set[str] = field(default_factory=set)  # whose changes could not be merged into it


@dataclass
class Turn:
    id: str
    role: Role
    candidate: str
    guidance: tuple[int, ...]
    started: float
    hypothesis: str = ""
    idea: str = ""
    island: str = ""
    draft: int | None = None
    acted: bool = False  # asked for a run, finished, or gave a verdict
    ended: float | None = None
    ending: TurnEnding | None = None
    detail: str = ""


@dataclass
class Objection:
    raised: events.ObjectionRaised
    answer: events.ObjectionAnswered | None = None


@dataclass
class Guidance:
    comment: int
    author: str
    text: str
    island: str = ""  # on whose sub-issue it was given
    given_in: str | None = None


@dataclass
class Remark:
    received: events.RemarkReceived
    seq: int
    answer: events.RemarkAnswered | None = None
    closed_in: int | None = None  # the round that ended with it in hand, answered or not


@dataclass(frozen=True)
class Published:
    """The work on the pull request and its evidence, which outlast a revision that fails."""

    candidate: str
    conclusion: events.Concluded
    certification: events.CertificationPlanned | None
    certification_runs: list[Run]
    baseline: str


@dataclass(frozen=True)
class Revision:
    round: int
    reviewed: str  # the candidate that was published when it began
    start: str
    first_candidate: int  # how many there were before it


@dataclass
class Spent:
    runs: int = 0
    cost: Cost = field(default_factory=Cost)
    tokens: int = 0
    usd: float = 0
    unpriced: bool = False  # some request had no known price, so `usd` is only a floor


@dataclass
class Campaign:
    opened: events.Opened
    brief: Brief  # with the budget as people have changed it
    opened_at: float
    round_began: float
    updated_at: float
    seq: int = 1
    spent: Spent = field(default_factory=Spent)

    candidates: dict[str, Candidate] = field(default_factory=dict)
    undecided: dict[str, Candidate] = field(default_factory=dict)  # screening, or waiting for the critic
    doubtful: dict[str, Candidate] = field(default_factory=dict)  # riding along in others' runs
    entries: list[Candidate] = field(default_factory=list)  # people's branches
    screened: list[Run] = field(default_factory=list)  # the complete runs on the shared seeds
    piloted: list[Run] = field(default_factory=list)  # the complete pilots
    commits: list[str] = field(default_factory=list)  # that were tested, and are no candidate's
    head: str = BASELINE  # the candidate accepted last
    trial_wanted: bool = False
    tuning: Tuning | None = None  # an agent's search, while it is under way

    runs: dict[str, Run] = field(default_factory=dict)
    open_runs: dict[str, Run] = field(default_factory=dict)
    runs_by_key: dict[str, Run] = field(default_factory=dict)
    admitted_at: float = 0  # the latest run
    hardware: str = ""  # that compared runs keep to, once the first has been placed
    artifacts: dict[str, Artifact] = field(default_factory=dict)  # the latest of each name

    turns: dict[str, Turn] = field(default_factory=dict)
    last_turn: dict[Role, Turn] = field(default_factory=dict)
    playing: dict[str, Turn] = field(default_factory=dict)  # the turns that have not ended
    setback_at: dict[Role, float] = field(default_factory=dict)  # when the last one was counted
    last_ended: dict[Role, Turn] = field(default_factory=dict)
    setbacks: Counter[Role] = field(default_factory=Counter)  # failed turns in a row
    empty_turns: int = 0  # the implementer's, in a row
    news: bool = False  # a result came in since the last turn began of whoever thinks of ideas
    ideas: dict[str, Idea] = field(default_factory=dict)
    teams: dict[str, Team] = field(default_factory=lambda: {"": Team()})
    oversight: Oversight = field(default_factory=Oversight)
    findings: list[events.FindingPosted] = field(default_factory=list)
    finished: events.WorkFinished | None = None
    objections: dict[str, Objection] = field(default_factory=dict)
    tests: dict[str, RegisteredTest] = field(default_factory=dict)
    hypotheses: dict[str, Hypothesis] = field(default_factory=dict)
    accounts: dict[str, Account] = field(default_factory=dict)  # by the head that each is about

    guidance: dict[int, Guidance] = field(default_factory=dict)
    answers: list[events.CommentAnswered] = field(default_factory=list)
    comments: set[int] = field(default_factory=set)  # every one that was read

    pause: events.Paused | None = None
    paused_at: float = 0
    closed: events.ExplorationClosed | None = None
    removals: events.RemovalsPrepared | None = None
    pruned: list[str] = field(default_factory=list)  # kept changes that turned out to add nothing
    certification: events.CertificationPlanned | None = None
    certification_runs: list[Run] = field(default_factory=list)
    certifications: int = 0  # with those of the campaigns that it continues
    conclusion: events.Concluded | None = None
    ended_at: float | None = None
    ended_seq: int = 0
    ended_paused: bool = False
    pull: events.PullOpened | None = None
    pull_closed: events.PullClosed | None = None
    published: Published | None = None
    overtaken: str | None = None  # a result that a person's push kept off the pull request
    remarks: dict[str, Remark] = field(default_factory=dict)
    remarks_seen_up_to: int = 0
    revision: Revision | None = None
    follow_ups: list[FollowUp] = field(default_factory=list)
    toolshed: Dealings = field(default_factory=Dealings)
    drafts_wanted: list[DraftWanted] = field(default_factory=list)  # that have no answer yet
    standing_ended: str = ""  # why
    standing_woken: bool = False
    foreign_commits: list[str] = field(default_factory=list)
    reruns: list[Rerun] = field(default_factory=list)  # their runs are not among `runs`, so no result rests on them
    rerun: Rerun | None = None  # the one under way
    memo: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)  # rules' costly results; not state

    @property
    def metric(self) -> Metric:
        assert self.brief.metric, "only an optimization has a metric"
        return self.brief.metric

    @property
    def deadline(self) -> float:
        return (self.rerun.began if self.rerun else self.round_began) + self.brief.budget.deadline

    @property
    def runs_asked(self) -> int:
        return len(self.runs) + sum(len(rerun.runs) for rerun in self.reruns)

    @property
    def baseline(self) -> Candidate:
        return self.candidates[BASELINE]

    @property
    def ended(self) -> bool:
        return self.ended_at is not None and not self.rerun

    @property
    def is_at_rest(self) -> bool:
        """It has ended, and its loop has nothing to do."""
        return self.ended and not (self.drafts_wanted or self.playing)

    @property
    def open_turns(self) -> list[Turn]:
        return list(self.playing.values())

    @property
    def islands(self) -> list[Team]:
        return [team for team in self.teams.values() if team.id]

    @property
    def new_guidance(self) -> list[Guidance]:
        return [guidance for guidance in self.guidance.values() if guidance.given_in is None]

    @property
    def result(self) -> Candidate | None:
        """The work that may be published: certified, or where there is no metric accepted by the critic."""
        verdict = self.conclusion and self.conclusion.verdict
        won = verdict and verdict not in ("not-confirmed", "not-accepted") and self.head != BASELINE
        return self.candidates[self.head] if won else None

    @property
    def account(self) -> Account | None:
        """A revision that changes a certified result outdates it. Other evidence stays as it was."""
        return self.accounts.get(self.head) if self.brief.metric else next(reversed(self.accounts.values()), None)

    @property
    def open_objections(self) -> list[Objection]:
        return [objection for objection in self.objections.values() if not objection.answer]

    @property
    def unpublished(self) -> Candidate | None:
        """A result that the pull request does not hold yet."""
        settled = (self.published and self.published.candidate, self.overtaken)
        return self.result if self.result and self.result.id not in settled and not self.pull_closed else None

    @property
    def work(self) -> str:
        """What this round is: the brief's kind at first, and then a revision."""
        if self.opened.validation:
            return "validation"
        return "revision" if self.revision else self.brief.kind

    @property
    def round(self) -> int:
        return self.revision.round if self.revision else 0

    @property
    def open_remarks(self) -> list[Remark]:
        return [remark for remark in self.remarks.values() if remark.closed_in is None]

    def lineage(self, candidate: Candidate) -> list[Candidate]:
        """The changes that lead from the baseline to `candidate`, oldest first."""
        changes = []
        while candidate.parent:
            changes.append(candidate)
            candidate = self.candidates[candidate.parent]
        return changes[::-1]
