"""Comparing two sets of complete runs, seed by seed."""

import math
from collections.abc import Sequence
from statistics import fmean

from labhand.brief.model import Guard, Metric
from labhand.record.state import Run


def values(runs: Sequence[Run], name: str) -> list[float]:
    return [run.metrics[name] for run in runs if run.complete]


def gain(metric: Metric, before: float, after: float) -> float:
    """Positive when `after` is better."""
    return after - before if metric.goal == "maximize" else before - after


def spread(sample: Sequence[float]) -> float:
    """The sample's standard deviation."""
    if len(sample) < 2:
        return 0
    mean = fmean(sample)
    return math.hypot(*(value - mean for value in sample)) / math.sqrt(len(sample) - 1)


def broken_guard(guards: Sequence[Guard], baseline: Sequence[Run], candidate: Sequence[Run]) -> str | None:
    for guard in guards:
        mean, before = fmean(values(candidate, guard.name)), fmean(values(baseline, guard.name))
        if guard.at_least is not None and mean < guard.at_least:
            return f"{guard.name} is {mean:.6g}, below its guard of {guard.at_least:g}"
        if guard.at_most is not None and mean > guard.at_most:
            return f"{guard.name} is {mean:.6g}, above its guard of {guard.at_most:g}"
        if guard.within is not None and abs(mean - before) > guard.within * abs(before):
            return f"{guard.name} is {mean:.6g}, not within {guard.within * 100:g}% of the baseline's {before:.6g}"
    return None
