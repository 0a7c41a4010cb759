"""A place where jobs run."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

KILL_GRACE = 3  # seconds from the job script's SIGTERM to its SIGKILL
SLURM_KILL_MARGIN = 60  # Slurm checks time limits every 30 s, and by default waits 30 s more before SIGKILL


@dataclass(frozen=True)
class Site:
    name: str
    kind: Literal["slurm", "workstation"]
    root: Path
    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    poll_interval: float = 10.0
    data_roots: tuple[Path, ...] = ()

    def longest_hold(self, seconds: float) -> float:
        """The most seconds that a job with this time limit can hold its resources."""
        if self.kind == "slurm":
            return 60.0 * whole_minutes(seconds) + SLURM_KILL_MARGIN
        return seconds + KILL_GRACE


def whole_minutes(seconds: float) -> int:
    """A time limit as Slurm keeps it. Never 0, which would mean no limit."""
    return max(1, math.ceil(seconds / 60))
