"""The changes that a command makes, or in a dry run would make."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Steps:
    say: Callable[[str], None]
    dry_run: bool = False
    changes: list[str] = field(default_factory=list)

    def do(self, what: str, action: Callable[..., object], *arguments: object) -> None:
        self.say(f"{'Would ' if self.dry_run else '- '}{what}")
        if not self.dry_run:
            action(*arguments)
        self.changes.append(what)
