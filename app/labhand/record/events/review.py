"""The pull request, and the rounds that answer its review."""

from typing import Literal

from labhand.record.values import (
    Value,
)


class PullOpened(Value):
    type: Literal["pull-opened"] = "pull-opened"
    number: int
    url: str


class PullUpdated(Value):
    """A revision's result is on the pull request, unless a person's push got there first."""

    type: Literal["pull-updated"] = "pull-updated"
    overtaken: bool = False


class PullClosed(Value):
    type: Literal["pull-closed"] = "pull-closed"
    merged: bool = False


class RemarkReceived(Value):
    """A member's request for changes, or their comment on a line."""

    type: Literal["remark-received"] = "remark-received"
    remark: str
    source: str  # GitHub's id for it
    author: str
    text: str
    place: str = ""  # path and line
    thread: int | None = None  # the first comment of its thread


class RemarkAnswered(Value):
    type: Literal["remark-answered"] = "remark-answered"
    remark: str
    text: str
    turn: str | None = None


class Reopened(Value):
    """A round that answers a review begins. The deadline counts from here; the other budgets go on."""

    type: Literal["reopened"] = "reopened"
    start: str  # the candidate at the pull request's head
    baseline: str  # the commit, which moves when the base has been merged into the branch


ReviewEvent = PullOpened | PullUpdated | PullClosed | RemarkReceived | RemarkAnswered | Reopened
