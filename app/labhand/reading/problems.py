"""What is wrong with a person's input, and where."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    source: str
    line: int | None
    key: str  # dotted, such as "resources.time"; empty when the whole file is meant
    message: str

    def __str__(self) -> str:
        place = self.source if self.line is None else f"{self.source}:{self.line}"
        return ": ".join(part for part in (place, self.key, self.message) if part)


class Refused(Exception):
    """The input cannot be used. Holds every problem that was found in it."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Fault(Exception):
    """Something other than the input stops the work. The message is written for the user."""
