"""What a running job's reports say of it: how far it is, when it will finish, and whether something is wrong.

Every rule here errs towards silence, since a healthy campaign must never call the director.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from labhand.reading.quantities import format_duration
from labhand.record.oversight import RunObserved, TroubleKind, TroubleSeen
from labhand.record.state import Campaign, Run
from labhand.rules import comparison

Row = dict[str, float]

REPORTS = 3  # in a row, before a pace or a bad value is believed
WARM_UP, LONGEST_WARM_UP = 0.05, 600.0  # of the time limit, and in seconds
SLACK = 1.2  # by which a forecast must pass the time that is left
QUICKENING = 1.25  # from one stretch to the next; such a run has no pace yet, as while a time step ramps up
LONG_SILENCE = 5  # times the longest that the run has had
FIRST_SILENCE = 3  # times a stall, while nothing says how long a step takes
LAST_STEP_OF_MANY = 4
BLOWN_UP = 10  # times a loss's early values, or the baseline's metric
IDLE_PERCENT = 1
LONGEST_FORECAST = 1e9  # seconds
MOST_MOVES, MOST_NAMES = 64, 200
_WATCHED = re.compile(
    r"(?i)((train|val|valid|eval|test|total)\w*?[_/ ])?loss|.*residual.*"
)  # not one of a loss's terms


@dataclass
class Trail:
    """What has been seen of one attempt. It is not kept, so after a restart the pace is measured anew."""

    moves: list[tuple[float, float]] = field(default_factory=list)  # when each new step was seen
    total: float | None = None
    longest_gap: float = 0
    blur: float = 0  # the longest time between two looks, by which a move may have been seen late
    looked_at: float | None = None
    early: dict[str, list[float]] = field(default_factory=dict)  # each name's highest, at its first few looks
    recovered: set[str] = field(default_factory=set)  # that were no number, and then were one again
    latest: dict[str, list[float]] = field(default_factory=dict)

    def add(self, now: float, rows: Sequence[Row]) -> None:
        """`rows` are the job's last reports, some of which may have been seen before."""
        self.blur, self.looked_at = max(self.blur, now - (self.looked_at or now)), now
        seen: dict[str, list[float]] = {}
        for row in rows:
            for name, value in row.items():
                if len(seen) < MOST_NAMES or name in seen:
                    seen.setdefault(name, []).append(value)
        self.latest = {name: values[-REPORTS:] for name, values in seen.items()}
        for name, values in seen.items():
            if len(self.early) < MOST_NAMES or name in self.early:
                self._learn(name, values)
        self.total = next((one for one in self.latest.get("total", [])[-1:] if 0 < one < math.inf), self.total)
        step = self.latest.get("step", [math.nan])[-1]
        if not math.isfinite(step) or (self.moves and step == self.moves[-1][1]):
            return
        if self.moves:
            self.longest_gap = max(self.longest_gap, now - self.moves[-1][0])
        kept = self.moves if self.moves and step > self.moves[-1][1] else []  # or the count has begun again
        self.moves = [*kept[1 - MOST_MOVES :], (now, step)]

    def _learn(self, name: str, values: list[float]) -> None:
        if (finite := list(filter(math.isfinite, values))) and len(self.early.setdefault(name, [])) < REPORTS:
            self.early[name].append(max(finite[: 3 * REPORTS]))
        if any(math.isfinite(later) and not math.isfinite(earlier) for earlier, later in pairwise(values)):
            self.recovered.add(name)

    def resume(self, last: RunObserved | None) -> None:
        """After a restart, a job that has not moved has been silent since before it."""
        if last and [step for _, step in self.moves] == [last.step]:
            self.moves = [(last.moved_at, last.step)]

    def paces(self) -> tuple[float, float] | None:
        """Steps a second, over the earlier and the later half of its moves."""
        if len(self.moves) < REPORTS:
            return None
        marks = self.moves[0], self.moves[len(self.moves) // 2], self.moves[-1]
        earlier, later = ((high - low) / max(end - start, 1e-9) for (start, low), (end, high) in pairwise(marks))
        return earlier, later


def observation(campaign: Campaign, run: Run, trail: Trail, now: float) -> RunObserved | None:
    if not trail.moves:
        return None
    (moved_at, step), total, paces = trail.moves[-1], _total(campaign, trail), trail.paces()
    is_stale = _silence(campaign, trail, now) > 1 / 3
    left = (total - step) / paces[1] if total and paces and paces[1] and step < total and not is_stale else None
    finish_at = None if left is None else moved_at + min(left, LONGEST_FORECAST)
    return RunObserved(run=run.id, step=step, total=total, moved_at=moved_at, finish_at=finish_at, is_stale=is_stale)


def troubles(
    campaign: Campaign, run: Run, trail: Trail, gpu_use: Sequence[Sequence[float]], now: float
) -> list[TroubleSeen]:
    """Those that are new for this run. Each row of `gpu_use` is a time, and then each GPU's load in percent."""
    found: dict[TroubleKind, Iterator[str]] = {
        "too-slow": _too_slow(campaign, run, trail, now),
        "stall": _stall(campaign, run, trail, now),
        "not-a-number": _not_a_number(trail),
        "diverging": _diverging(campaign, trail),
        "idle-gpu": _idle_gpu(campaign, gpu_use),
    }
    known = {trouble.seen.kind for trouble in run.troubles}
    details = {kind: next(rule, None) for kind, rule in found.items() if kind not in known}
    return [TroubleSeen(kind=kind, detail=detail, run=run.id) for kind, detail in details.items() if detail]


def _total(campaign: Campaign, trail: Trail) -> float | None:
    return trail.total or campaign.brief.monitor.total


def _too_slow(campaign: Campaign, run: Run, trail: Trail, now: float) -> Iterator[str]:
    if not (run.admission and (total := _total(campaign, trail)) and (paces := trail.paces())):
        return
    limit, (moved_at, step) = run.admission.seconds, trail.moves[-1]
    allowed, stretch = min(run.since + limit, campaign.deadline) - moved_at, moved_at - trail.moves[0][0]
    is_settled = now - run.since >= min(WARM_UP * limit, LONGEST_WARM_UP) and paces[1] <= QUICKENING * paces[0]
    if not is_settled or stretch <= 2 * trail.blur or allowed < WARM_UP * limit or not max(paces):
        return
    needed = min((total - step) / max(paces), LONGEST_FORECAST)
    if needed * (1 - 2 * trail.blur / stretch) > SLACK * allowed:
        bound = "its time limit" if run.since + limit < campaign.deadline else "the deadline"
        yield (
            f"at {step:.6g} of {total:.6g} it needs about {format_duration(needed)} more, "
            f"and {bound} leaves {format_duration(allowed)}"
        )


def _silence(campaign: Campaign, trail: Trail, now: float) -> float:
    """As a share of what counts as a stall. A run that has reached its total is only writing its outputs."""
    (moved_at, step), total = trail.moves[-1], _total(campaign, trail)
    stall = campaign.brief.monitor.stall
    usual = max(stall, LONG_SILENCE * trail.longest_gap) if trail.longest_gap else FIRST_SILENCE * stall
    is_done = total and (step >= total or (total > LAST_STEP_OF_MANY and step >= total - 1))  # counted from 0
    return 0 if is_done else (now - moved_at) / usual


def _stall(campaign: Campaign, run: Run, trail: Trail, now: float) -> Iterator[str]:
    monitor = campaign.brief.monitor
    if trail.moves and _silence(campaign, trail, now) > 1:
        yield f"it has been at {trail.moves[-1][1]:.6g} for {format_duration(now - trail.moves[-1][0])}"
    is_expected = monitor.pattern and run.spec.command == campaign.brief.run
    if is_expected and not trail.moves and now - run.since > monitor.stall:
        yield f"nothing has matched the brief's monitor in {format_duration(now - run.since)}"


def _not_a_number(trail: Trail) -> Iterator[str]:
    """A value that has never been a number may be waiting for its first evaluation, or for its next."""
    values = {name: last for name, last in trail.latest.items() if name not in ("step", "total")}
    broken = [name for name, last in trail.latest.items() if len(last) == REPORTS and not any(map(math.isfinite, last))]
    for name in broken:
        if name not in trail.recovered and (name in trail.early or values.keys() <= set(broken)):
            yield f"its {name[:60]} has been {trail.latest[name][-1]} in its last {REPORTS} reports"


def _diverging(campaign: Campaign, trail: Trail) -> Iterator[str]:
    metric, measured = campaign.brief.metric, [run for run in campaign.baseline.screens if run.complete]
    for name, last in trail.latest.items():
        usual = first = max(trail.early.get(name, [0]))
        if metric and name == metric.name:
            if metric.goal == "maximize" or not measured:
                continue
            usual = max(usual, fmean(comparison.values(measured, name)))
        elif not _WATCHED.fullmatch(name):
            continue
        is_rising = len(last) == REPORTS and all(low < high < math.inf for low, high in pairwise(last))
        if is_rising and 0 < BLOWN_UP * usual < last[0]:
            yield f"its {name[:60]} has risen from {first:.4g} to {last[-1]:.4g}, and is still rising"


def _idle_gpu(campaign: Campaign, gpu_use: Sequence[Sequence[float]]) -> Iterator[str]:
    for gpu in range(1, min(map(len, gpu_use), default=0)):
        busy = [number for number, row in enumerate(gpu_use) if not row[gpu] <= IDLE_PERCENT]
        idle = gpu_use[busy[-1] + 1 :] if busy else gpu_use
        if idle and (seconds := idle[-1][0] - idle[0][0]) >= campaign.brief.monitor.stall:
            yield f"its GPU {gpu - 1} has been idle at every look for {format_duration(seconds)}"
