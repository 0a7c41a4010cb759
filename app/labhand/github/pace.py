"""Our own count of what we have sent, since GitHub's secondary limits cannot be asked for."""

import contextlib
import json
import time
from collections import deque
from pathlib import Path

from labhand.store import files

# Under half of GitHub's limits: 180 writes a minute, and of those that make content 80, and 500 an hour.
LIMITS = {"writes": (80, 60), "minute": (39, 60), "hour": (249, 3600)}
KEPT_FOR_PEOPLE = 5  # writes of each allowance that no routine edit may take


class Allowance:
    """So many actions in any span of so many seconds."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds, self.times = most, seconds, deque[float]()

    def wait(self, spare: int = 0) -> float:
        """Seconds until an action may go that must leave room for so many more."""
        now, most = time.time(), self._most - spare
        while self.times and self.times[0] <= now - self._seconds:
            self.times.popleft()
        return self.times[-most] + self._seconds - now if len(self.times) >= most else 0

    def take(self) -> None:
        self.times.append(time.time())


class Pace:
    """What one installation or person may still send. With a file, the next coordinator goes on from that count."""

    def __init__(self, path: Path | None = None) -> None:
        self._allowances = {name: Allowance(*limit) for name, limit in LIMITS.items()}
        self._path, self._held_until = path, 0.0
        if path:
            self._load(path)

    def held(self) -> float:
        """Seconds for which GitHub still wants no request at all."""
        return max(self._held_until - time.time(), 0)

    def hold(self, seconds: float) -> None:
        self._held_until = time.time() + seconds
        self._save()

    def wait(self, *, content: bool, routine: bool) -> float:
        return max(self.held(), *(one.wait(KEPT_FOR_PEOPLE if routine else 0) for one in self._drawn_on(content)))

    def take(self, *, content: bool) -> None:
        for allowance in self._drawn_on(content):
            allowance.take()
        self._save()

    def _drawn_on(self, content: bool) -> list[Allowance]:
        return [allowance for name, allowance in self._allowances.items() if content or name == "writes"]

    def _load(self, path: Path) -> None:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # GitHub's own refusal is the backstop
            saved, now = json.loads(path.read_bytes()), time.time()
            self._held_until = float(saved["held_until"])
            for name, allowance in self._allowances.items():
                allowance.times.extend(min(at, now) for at in saved[name])  # another login node's clock may be ahead

    def _save(self) -> None:
        if self._path:
            counts = {name: list(allowance.times) for name, allowance in self._allowances.items()}
            with contextlib.suppress(OSError):  # a full disk must still be reported on the issue
                files.replace(self._path, json.dumps({"held_until": self._held_until, **counts}))
