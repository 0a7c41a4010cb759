"""Notices starts and ends without asking the scheduler: jobs drop a file in one folder, which one task lists."""

import asyncio
import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path

RECHECK = 1.0  # seconds after which a listener looks anyway


class Bells:
    """A bell only says "look now". The job's folder says what happened, so a missed bell costs a second."""

    def __init__(self, root: Path, interval: float) -> None:
        self._folder = root.absolute() / "bells"
        self._interval = interval
        self._listeners: dict[str, set[asyncio.Event]] = {}
        self._task: asyncio.Task[None] | None = None

    def path(self, name: str) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / name

    def ring(self, name: str) -> None:
        """Wakes this process's listeners."""
        for bell in self._listeners.get(name, ()):
            bell.set()

    @contextlib.contextmanager
    def listen(self, name: str) -> Iterator[asyncio.Event]:
        bell = asyncio.Event()
        self._listeners.setdefault(name, set()).add(bell)
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._watch())
        try:
            yield bell
        finally:
            self._listeners[name].remove(bell)
            if not self._listeners[name]:
                del self._listeners[name]
                self._clear(name)

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _watch(self) -> None:
        while self._listeners:
            with contextlib.suppress(OSError):
                for name in await self._take(self._listeners.keys()):
                    self.ring(name)
            await asyncio.sleep(self._interval)

    async def _take(self, names: Collection[str]) -> Collection[str]:
        """Those of the bells that were dropped, which are then gone."""
        dropped = [name for name in os.listdir(self._folder) if name in names]  # noqa: PTH208
        for name in dropped:
            self._clear(name)
        return dropped

    def _clear(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (self._folder / name).unlink()


async def rung(bell: asyncio.Event, at_most: float = RECHECK) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(at_most):
            await bell.wait()
    bell.clear()
