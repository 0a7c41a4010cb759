"""Tests and hypotheses: what is fixed before the runs that judge it, as events and as state."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from labhand.brief.evidence import Test
from labhand.record.values import RunSpec, Tolerance, Value

if TYPE_CHECKING:
    from labhand.record.state import Run

Claim = Literal["supported", "falsified"]


class TestRegistered(Value):
    """Fixed before the first of its runs, and never extended."""

    type: Literal["test-registered"] = "test-registered"
    test: str
    turn: str
    candidate: str
    terms: Test  # with a command for every arm
    by_researcher: bool
    spec: RunSpec  # of each run, but for its command and seed
    seeds: tuple[int, ...]
    error: float  # one-sided
    instruments: tuple[str, ...] = ()


class TestJudged(Value):
    type: Literal["test-judged"] = "test-judged"
    test: str
    outcome: Literal["passed", "failed", "incomplete"]
    reason: str


class HypothesisCommitted(Value):
    """One with no parent takes the place of any earlier such."""

    type: Literal["hypothesis-committed"] = "hypothesis-committed"
    hypothesis: str
    turn: str
    candidate: str  # the code that a methods review reads
    statement: str
    scope: str
    within: str = ""  # a rule that a run inside the scope meets
    prediction: str
    refuted_if: str
    tolerances: dict[str, Tolerance] = Field(default_factory=dict)  # only where it rests on a simulation
    parent: str = ""
    change: str = ""  # from the parent, which was falsified
    seed: int


class HypothesisArgued(Value):
    """The implementer asks to close it, with what code has found that the runs show."""

    type: Literal["hypothesis-argued"] = "hypothesis-argued"
    hypothesis: str
    turn: str
    claim: Claim
    argument: str
    runs: tuple[str, ...]


class HypothesisReviewed(Value):
    """Of its claim if one was argued, and otherwise of its methods."""

    type: Literal["hypothesis-reviewed"] = "hypothesis-reviewed"
    hypothesis: str
    accepted: bool
    reason: str
    turn: str | None = None  # None if no critic could be paid for


CommitmentEvent = TestRegistered | TestJudged | HypothesisCommitted | HypothesisArgued | HypothesisReviewed


@dataclass
class RegisteredTest:
    registered: TestRegistered
    runs: "list[Run]" = field(default_factory=list)
    judged: TestJudged | None = None
    reviewed: bool = False  # a critic accepted an output with this in hand

    @property
    def has_passed(self) -> bool:
        return self.judged is not None and self.judged.outcome == "passed"


@dataclass
class Hypothesis:
    committed: HypothesisCommitted
    standing: Literal["in methods review", "open", "in review", "supported", "falsified", "withdrawn"]
    runs: "list[Run]" = field(default_factory=list)
    argued: HypothesisArgued | None = None
    reviews: list[HypothesisReviewed] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.committed.hypothesis

    @property
    def awaits_review(self) -> bool:
        return self.standing in ("in methods review", "in review")
