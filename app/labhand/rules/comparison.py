"""Comparing two sets of complete runs, seed by seed."""

import math
from collections.abc import Sequence
from statistics import fmean, mean

from labhand.brief.model import Guard, Metric
from labhand.record.state import Run

LARGEST = 1e300  # some programs report a failure as the largest float, which no sum survives


def values(runs: Sequence[Run], name: str) -> list[float]:
    return [max(-LARGEST, min(run.metrics[name], LARGEST)) for run in runs if run.complete]


def gain(metric: Metric, before: float, after: float) -> float:
    """Positive when `after` is better."""
    return after - before if metric.goal == "maximize" else before - after


def spread(sample: Sequence[float]) -> float:
    """The sample's standard deviation."""
    if len(sample) < 2:
        return 0
    middle = fmean(sample)
    return math.hypot(*(value - middle for value in sample)) / math.sqrt(len(sample) - 1)


def broken_guard(guards: Sequence[Guard], baseline: Sequence[Run], candidate: Sequence[Run]) -> str | None:
    for guard in guards:
        # The exact mean: in floating point, three runs of 0.95 would average less than 0.95.
        after, before = mean(values(candidate, guard.name)), mean(values(baseline, guard.name))
        if guard.at_least is not None and after < guard.at_least:
            return f"{guard.name} is {after:.6g}, below its guard of {guard.at_least:g}"
        if guard.at_most is not None and after > guard.at_most:
            return f"{guard.name} is {after:.6g}, above its guard of {guard.at_most:g}"
        if guard.within is not None and abs(after - before) > guard.within * abs(before):
            return f"{guard.name} is {after:.6g}, not within {guard.within * 100:g}% of the baseline's {before:.6g}"
    return None
