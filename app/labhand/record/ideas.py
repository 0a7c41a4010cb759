"""Teams and their ideas, from an analyst's suggestion to an implementer's turn, as events and as state."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from labhand.record.values import Role, Value

if TYPE_CHECKING:
    from labhand.record.state import Candidate, Turn


class IdeaSuggested(Value):
    type: Literal["idea-suggested"] = "idea-suggested"
    idea: str
    turn: str
    title: str
    rationale: str


class QueueRanked(Value):
    type: Literal["queue-ranked"] = "queue-ranked"
    turn: str
    order: tuple[str, ...]  # the most promising first
    dropped: tuple[str, ...] = ()
    merged: dict[str, str] = Field(default_factory=dict)  # each near-duplicate, and the idea that stands for it


class IslandsFounded(Value):
    """Intent, on GitHub: open a sub-issue for each."""

    type: Literal["islands-founded"] = "islands-founded"
    directions: tuple[str, ...]
    turn: str | None = None  # the lead's, if the brief gave none


class IslandFiled(Value):
    type: Literal["island-filed"] = "island-filed"
    island: str
    issue: int


class IslandRetired(Value):
    type: Literal["island-retired"] = "island-retired"
    island: str
    reason: str
    turn: str | None = None


IdeaEvent = IdeaSuggested | QueueRanked | IslandsFounded | IslandFiled | IslandRetired


@dataclass
class Idea:
    id: str
    title: str
    rationale: str
    suggested_in: str  # the turn
    standing: Literal["suggested", "queued", "taken", "dropped", "merged"] = "suggested"
    twins: list["Idea"] = field(default_factory=list)  # that were merged into it
    turns: list["Turn"] = field(default_factory=list)  # of its implementers
    candidate: "Candidate | None" = None  # the last that was run for it


@dataclass
class Team:
    """The one team of `crew: team`, whose id is empty, or an island."""

    id: str = ""
    direction: str = ""
    queue: list[Idea] = field(default_factory=list)  # those that wait: the ranked in order, then the newly suggested
    ideas: list[Idea] = field(default_factory=list)
    taken: list[Idea] = field(default_factory=list)  # by implementers, in that order
    last_turn: "dict[Role, Turn]" = field(default_factory=dict)
    retired: str = ""  # why
    issue: int | None = None

    @property
    def kept(self) -> list[Idea]:
        return [idea for idea in self.taken if idea.candidate and idea.candidate.standing == "accepted"]
