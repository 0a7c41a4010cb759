"""Our own count of what we have sent, since GitHub's secondary limits cannot be asked for."""

import time
from collections import deque


class Allowance:
    """So many actions in any span of so many seconds."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds, self._times = most, seconds, deque[float]()

    def wait(self, share: float = 1) -> float:
        """Seconds until an action may go that is allowed only that share of the whole."""
        now, most = time.monotonic(), max(1, int(self._most * share))
        while self._times and self._times[0] <= now - self._seconds:
            self._times.popleft()
        return self._times[-most] + self._seconds - now if len(self._times) >= most else 0

    def take(self) -> None:
        self._times.append(time.monotonic())
