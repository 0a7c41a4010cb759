"""What a draft tells its person."""

from dataclasses import dataclass, field


@dataclass
class Notes:
    guessed: list[str] = field(default_factory=list)
    to_do: list[str] = field(default_factory=list)
