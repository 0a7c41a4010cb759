"""One campaign after another: continuations, and the rounds of a standing campaign. As events and as state."""

from dataclasses import dataclass
from typing import Literal

from labhand.brief.model import Budget
from labhand.record.values import Value


class Parent(Value):
    """The campaign that this one continues."""

    campaign: str
    where: str  # a link, or a path
    family: str  # the same for all that share one allowance of error
    certifications: int  # that the family has made, or may be about to
    tests: int = 0  # that have spent error, likewise
    open_reviews: tuple[str, ...] = ()


class Period(Value):
    """The week, or other length of time, whose budget pays for a round of a standing campaign."""

    began: float
    budget: Budget  # of each period. The round's own is what earlier rounds left of it
    dry: int = 0  # rounds in a row before this one, from which nothing was merged


class DraftWanted(Value):
    """Intent: have an agent rework this draft of a continuation, and answer the comment with it."""

    type: Literal["draft-wanted"] = "draft-wanted"
    comment: int
    author: str
    brief: str
    wish: str


class FollowUpWanted(Value):
    """Intent: open an issue with this brief."""

    type: Literal["follow-up-wanted"] = "follow-up-wanted"
    brief: str
    owner: str
    comment: int | None = None  # that asked for it; none did for a standing campaign's next round


class FollowUpFiled(Value):
    type: Literal["follow-up-filed"] = "follow-up-filed"
    issue: int


class StandingEnded(Value):
    """No round follows this one."""

    type: Literal["standing-ended"] = "standing-ended"
    reason: str
    comment: int | None = None


class StandingWoken(Value):
    """It had gone quiet, and is to go on."""

    type: Literal["standing-woken"] = "standing-woken"
    comment: int


SuccessionEvent = DraftWanted | FollowUpWanted | FollowUpFiled | StandingEnded | StandingWoken


@dataclass
class FollowUp:
    wanted: FollowUpWanted
    issue: int | None = None
