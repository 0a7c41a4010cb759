"""What a campaign takes from the lab's toolshed, and what it offers it."""

from dataclasses import dataclass, field
from typing import Literal

from labhand.record.values import Value


def split(path: str) -> tuple[str, str]:
    """A path under `data` or `held_out`, as the data set that it may name and the rest. `./NAME` names none."""
    name, _, rest = path.partition("/")
    return name, rest.lstrip("/")


class Copy(Value):
    """A tool or a data set as one cluster had it when the campaign began."""

    folder: str  # that keeps its state there
    identity: str
    image: str = ""  # if it is a container


class Supply(Value):
    """A tool or a data set that the brief names."""

    name: str
    kind: Literal["tool", "data"]
    version: str
    guide: str = ""  # none for data that only the scorer sees
    copies: dict[str, Copy]  # by cluster


class SourceConsulted(Value):
    type: Literal["source-consulted"] = "source-consulted"
    turn: str
    source: str
    call: str
    arguments: str  # as JSON
    sha256: str  # of what it returned
    failed: bool = False

    @property
    def path(self) -> str:
        """In the record."""
        return f"knowledge/{self.sha256}.txt"


class EntryProposed(Value):
    """Intent: offer the toolshed an entry."""

    type: Literal["entry-proposed"] = "entry-proposed"
    turn: str
    name: str
    why: str
    files: dict[str, str]

    @property
    def path(self) -> str:
        """In the record."""
        return f"proposals/{self.name}"


class EntryFiled(Value):
    type: Literal["entry-filed"] = "entry-filed"
    name: str
    url: str = ""  # of its pull request
    problem: str = ""  # or why it has none


ToolshedEvent = SourceConsulted | EntryProposed | EntryFiled


@dataclass
class Dealings:
    consulted: list[SourceConsulted] = field(default_factory=list)
    proposed: dict[str, EntryProposed] = field(default_factory=dict)
    filed: dict[str, EntryFiled] = field(default_factory=dict)
