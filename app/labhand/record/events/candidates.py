"""Candidates, from proposal to judgement."""

from typing import Literal

from pydantic import Field

from labhand.record.values import (
    Parameter,
    Share,
    Standing,
    Value,
)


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
    comment: int | None = None  # in which a person entered their branch


class CandidateJudged(Value):
    type: Literal["candidate-judged"] = "candidate-judged"
    candidate: str
    standing: Standing
    reason: str
    turn: str | None = None  # the critic's, when code did not decide
    refuted: bool = False  # it was measured in full, and was no better
    clashes: bool = False  # git cannot merge it with what was kept
    share: Share | None = None


class CandidateVetoed(Value):
    type: Literal["candidate-vetoed"] = "candidate-vetoed"
    candidate: str
    head: str  # from now on
    by: str
    comment: int


class CandidatePromoted(Value):
    """A person's choice, in place of the promotion rule's."""

    type: Literal["candidate-promoted"] = "candidate-promoted"
    candidate: str
    by: str
    comment: int


class CandidateRebased(Value):
    """Its change, made again on top of the head."""

    type: Literal["candidate-rebased"] = "candidate-rebased"
    candidate: str
    commit: str
    parent: str


class Removal(Value):
    """The head without one of its changes."""

    commit: str
    rebased: dict[str, str]  # the commits of the later changes, oldest first
    is_same_code: bool = False  # later changes left nothing of it


class RemovalsPrepared(Value):
    type: Literal["removals-prepared"] = "removals-prepared"
    commit: str  # the head's
    without: dict[str, Removal]  # by each change that git can take out


class CandidatePruned(Value):
    """A kept change leaves the head, which becomes what was prepared for that."""

    type: Literal["candidate-pruned"] = "candidate-pruned"
    candidate: str
    reason: str


CandidateEvent = (
    TrialWanted
    | CandidateProposed
    | CandidateJudged
    | CandidateVetoed
    | CandidatePromoted
    | CandidateRebased
    | RemovalsPrepared
    | CandidatePruned
)
