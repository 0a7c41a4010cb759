"""Agents' turns, and what they say in them."""

from typing import Literal

from labhand.record.values import (
    Account,
    Figure,
    Role,
    TurnEnding,
    Value,
)


class TurnStarted(Value):
    """Intent: give a role a turn."""

    type: Literal["turn-started"] = "turn-started"
    turn: str
    role: Role
    candidate: str  # what its checkout holds
    guidance: tuple[int, ...] = ()  # not given to an agent before
    hypothesis: str = ""  # which the critic is to review, in place of the candidate
    idea: str = ""  # which a team's implementer is to try
    island: str = ""
    draft: int | None = None  # the comment that the drafter is to answer
    troubles: tuple[int, ...] = ()  # that the director is to judge, by their place in the record's list


class ModelUsed(Value):
    type: Literal["model-used"] = "model-used"
    turn: str
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    model: str | None = None
    usd: float | None = None
    estimated: bool = False


class FindingPosted(Value):
    type: Literal["finding-posted"] = "finding-posted"
    turn: str
    text: str
    runs: tuple[str, ...]
    figures: tuple[Figure, ...] = ()


class WorkFinished(Value):
    """The crew has nothing more to try. For a task, `candidate` is its output."""

    type: Literal["work-finished"] = "work-finished"
    summary: str
    turn: str | None = None
    candidate: str | None = None
    account: Account | None = None  # which stands if the output is accepted


class AccountWritten(Value):
    type: Literal["account-written"] = "account-written"
    turn: str
    account: Account


class ObjectionRaised(Value):
    type: Literal["objection-raised"] = "objection-raised"
    objection: str
    turn: str
    about: str  # a candidate or a hypothesis
    text: str


class ObjectionAnswered(Value):
    type: Literal["objection-answered"] = "objection-answered"
    objection: str
    turn: str
    text: str


class TurnEnded(Value):
    type: Literal["turn-ended"] = "turn-ended"
    turn: str
    ending: TurnEnding
    detail: str = ""


TurnEvent = (
    TurnStarted
    | ModelUsed
    | FindingPosted
    | WorkFinished
    | AccountWritten
    | ObjectionRaised
    | ObjectionAnswered
    | TurnEnded
)
