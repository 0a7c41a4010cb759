"""How a budget of runs is divided between the baseline, the ideas and the certification."""

import math

from labhand.brief.model import Metric

FEWEST_PAIRS, USUAL_PAIRS, MOST_PAIRS = 3, 6, 12
EXACT_PAIRS = 2  # without noise, a second pair only proves that there is none
TRUSTED_SHARE = 0.6  # of an estimated gain, which was selected for being large
# Student's t at the first certification's error, by pairs. Importing SciPy for these would slow every start.
_STUDENT = {2: 25.5, 3: 6.21, 4: 4.18, 5: 3.5, 6: 3.16, 7: 2.97, 8: 2.84, 9: 2.75, 10: 2.69, 11: 2.63, 12: 2.59}


def shared_seeds(metric: Metric | None, runs: int) -> int:
    """How many seeds the baseline is measured on, and a candidate at most before its promotion."""
    if metric is None:
        return 1
    return 3 if metric.noise != "none" and runs >= 24 else 2


def fewest_pairs(metric: Metric) -> int:
    return EXACT_PAIRS if metric.noise == "none" else FEWEST_PAIRS


def pairs(metric: Metric, runs: int) -> int:
    """A quarter of a large budget, and up to two thirds of a small one: with under six pairs few gains can be shown."""
    if metric.noise == "none":
        return EXACT_PAIRS
    return max(FEWEST_PAIRS, min(USUAL_PAIRS, (runs - 2) // 3), min(MOST_PAIRS, runs // 8))


def fewest_runs(metric: Metric, pilot: bool = False) -> int:
    return (shared_seeds(metric, 0) + 1) * (2 if pilot else 1) + 2 * fewest_pairs(metric)


def pairs_to_show(gain: float, most: int) -> int:
    """The fewest pairs that would very likely certify an estimated gain, which is in units of one run's noise."""
    fewest = max(FEWEST_PAIRS, most // 3)
    enough = (pairs for pairs in range(fewest, most) if smallest_gain(pairs) <= TRUSTED_SHARE * gain)
    return next(enough, most) if gain > 0 else fewest


def smallest_gain(pairs: int) -> float:
    """That a first certification shows half of the time, in units of one run's noise."""
    return _STUDENT[min(pairs, MOST_PAIRS)] * math.sqrt(2 / pairs)


def settling_runs(doubtful: int, runs: int) -> int:
    return min(doubtful, max(runs, 0) // 40)


def ablations(suspects: int, runs: int) -> int:
    return min(suspects, max(runs, 0) // 10)
