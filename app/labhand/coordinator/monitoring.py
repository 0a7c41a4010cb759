"""The effect that follows running jobs: it reads their reports, and records their progress and any trouble."""

import asyncio
import contextlib
import math
import re
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

from cluster_runner.job import GPU_USE, log_path
from labhand.agents import curves
from labhand.coordinator import stored_files
from labhand.coordinator.access import Access
from labhand.coordinator.attempt import PROGRESS, Attempt
from labhand.coordinator.workplace import Workplace
from labhand.reading import patterns
from labhand.record.oversight import RunObserved
from labhand.record.state import Run
from labhand.rules import health

SHORTEST_WAIT, LONGEST_WAIT, WAIT_SHARE = 2.0, 60.0, 0.1  # between looks; the share is of the youngest job's age
SHORTEST_NOTE, LONGEST_NOTE, NOTE_SHARE = 5.0, 600.0, 0.25  # the same between events, for each job
TAIL_BYTES = 16 << 10
MOST_AT_ONCE = 100  # runs, in one command


class Monitoring:
    def __init__(self, place: Workplace) -> None:
        self._place = place
        self._trails: dict[tuple[str, int], health.Trail] = {}  # by run and attempt
        self._noted_at: dict[str, float] = {}

    def intents(self) -> Iterator[tuple[str, Callable[[], Awaitable[None]]]]:
        campaign = self._place.campaign
        if not campaign.ended and any(run.running for run in campaign.open_runs.values()):
            for name in campaign.opened.clusters:
                yield f"follow the jobs on {name}", partial(self._follow, self._place.clusters[name])

    async def _follow(self, access: Access) -> None:
        """Goes on for as long as the loop does."""
        place, looked_at = self._place, self._place.record.clock()
        while True:
            await asyncio.sleep(SHORTEST_WAIT)
            now, running = place.record.clock(), [run for run in place.campaign.open_runs.values() if run.running]
            ages = [now - run.since for run in running if now - run.since >= SHORTEST_WAIT]
            if not ages or now - looked_at < min(WAIT_SHARE * min(ages), LONGEST_WAIT):
                continue
            looked_at, current = now, {(run.id, run.attempt) for run in running}
            self._trails = {key: trail for key, trail in self._trails.items() if key in current}
            attempts = [one for run in running if (one := Attempt.of(place, run)).access is access]
            with contextlib.suppress(OSError):  # what cannot be read says nothing of the job
                for start in range(0, len(attempts), MOST_AT_ONCE):
                    await self._look(access, attempts[start : start + MOST_AT_ONCE])

    async def _look(self, access: Access, attempts: list[Attempt]) -> None:
        place, regex = self._place, self._place.campaign.brief.monitor.regex
        numbers, files = [attempt.run.attempt for attempt in attempts], list(map(self._files, attempts))
        paths = [path for named in files for path in named.values()]
        read = dict(zip(paths, await stored_files.tails(access, paths, TAIL_BYTES), strict=True))
        for attempt, number, named in zip(attempts, numbers, files, strict=True):
            text = {name: read[path] for name, path in named.items()}
            logged = await asyncio.to_thread(matches, regex, text["log"]) if regex else []
            run, now = attempt.run, place.record.clock()
            is_judged = b"\nexit " in text.get("stages", b"")  # its checks and its scorer report nothing
            if not run.running or run.cancelling or run.attempt != number or is_judged:
                continue
            is_new, trail = (
                (run.id, number) not in self._trails,
                self._trails.setdefault((run.id, number), health.Trail()),
            )
            trail.add(now, [*logged, *curves.rows([text["progress"]])])
            trail.resume(run.observed if is_new else None)
            troubles = health.troubles(place.campaign, run, trail, _table(text.get("gpus", b"")), now)
            if (seen := health.observation(place.campaign, run, trail, now)) and (
                troubles or self._is_news(run, seen, now)
            ):
                self._noted_at[run.id] = now
                place.emit(seen)
            for trouble in troubles:
                place.emit(trouble)

    def _files(self, attempt: Attempt) -> dict[str, Path]:
        monitor, files = self._place.campaign.brief.monitor, {"progress": attempt.out("run") / PROGRESS}
        if monitor.pattern:
            files["log"] = attempt.tree("run") / monitor.file if monitor.file else log_path(attempt.folder, "run")
        if len(attempt.commands) > 1:
            files["stages"] = attempt.folder / "outcome"
        return files | ({"gpus": attempt.folder / GPU_USE} if attempt.run.spec.resources.gpus else {})

    def _is_news(self, run: Run, seen: RunObserved, now: float) -> bool:
        """A twelve-hour job adds about a hundred events."""
        last, wait = run.observed, min(max(NOTE_SHARE * (now - run.since), SHORTEST_NOTE), LONGEST_NOTE)
        if not last or last.is_stale != seen.is_stale or (seen.finish_at and not last.finish_at):
            return True
        return seen.step != last.step and now >= self._noted_at.get(run.id, 0) + wait


def matches(regex: re.Pattern[str], log: bytes) -> list[health.Row]:
    found = patterns.named_groups(regex.pattern, log.decode(errors="replace"))
    return [{name: number for name, typed in one.items() if (number := _number(typed)) is not None} for one in found]


def _table(text: bytes) -> list[list[float]]:
    """What is no number, such as [N/A], is NaN."""
    rows = (map(_number, line.split(",")) for line in text.decode(errors="replace").splitlines() if line)
    return [[math.nan if number is None else number for number in row] for row in rows]


def _number(typed: str | None) -> float | None:
    try:
        return float(re.sub(r"(?<=\d)[dD](?=[-+]?\d)", "e", typed or ""))  # as Fortran may write an exponent
    except ValueError:
        return None
