"""How a budget of runs is divided between the baseline, the ideas and the certification."""

import math

from labhand.brief.defaults import seconds_bought
from labhand.brief.model import Brief, Metric

FEWEST_SEEDS, USUAL_SEEDS = 2, 3
FEWEST_PAIRS, USUAL_PAIRS, MOST_PAIRS = 3, 6, 12
EXACT_PAIRS = 2  # without noise, a second pair only proves that there is none
NOISY_ABLATIONS = 2  # at least, of one change: a single lucky run would drop a real gain
TRUSTED_SHARE = 0.7  # of an estimated gain, which was selected for being large
PAIRS_IN_HOPE = 4  # while nothing has been kept: what is kept at the last is seldom large
FEW_RUNS = 32  # under which agents' ideas are too few to give up a run for knowing the noise better
# Student's t at the first certification's error, by pairs. Importing SciPy for these would slow every start.
_STUDENT = {2: 25.5, 3: 6.21, 4: 4.18, 5: 3.5, 6: 3.16, 7: 2.97, 8: 2.84, 9: 2.75, 10: 2.69, 11: 2.63, 12: 2.59}


def shared_seeds(brief: Brief) -> int:
    """How many seeds the baseline is measured on, and a candidate at most before its promotion."""
    if brief.metric is None:
        return 1
    by_hours = min(seconds_bought(brief.budget, brief.resources).values()) / brief.resources.time
    is_small = min(brief.budget.runs, by_hours) < FEW_RUNS if brief.uses_model else brief.budget.runs < 24
    return FEWEST_SEEDS if is_small or brief.metric.noise == "none" else USUAL_SEEDS


def fewest_pairs(metric: Metric) -> int:
    return EXACT_PAIRS if metric.noise == "none" else FEWEST_PAIRS


def pairs(metric: Metric, runs: int) -> int:
    """A quarter of a large budget, and up to two thirds of a small one: with under six pairs few gains can be shown."""
    if metric.noise == "none":
        return EXACT_PAIRS
    return max(FEWEST_PAIRS, min(USUAL_PAIRS, (runs - 2) // 3), min(MOST_PAIRS, runs // 8))


def fewest_runs(metric: Metric, pilot: bool = False) -> int:
    return (FEWEST_SEEDS + 1) * (2 if pilot else 1) + 2 * fewest_pairs(metric)


def pairs_to_show(gain: float, most: int) -> int:
    """The fewest pairs that would very likely certify an estimated gain, which is in units of one run's noise."""
    fewest = max(FEWEST_PAIRS, most // 3)
    enough = (pairs for pairs in range(fewest, most) if smallest_gain(pairs) <= TRUSTED_SHARE * gain)
    return next(enough, most) if gain > 0 else min(PAIRS_IN_HOPE, most)


def smallest_gain(pairs: int) -> float:
    """That a first certification shows half of the time, in units of one run's noise."""
    return _STUDENT[min(pairs, MOST_PAIRS)] * math.sqrt(2 / pairs)


def settling_runs(doubtful: int, runs: int) -> int:
    return min(doubtful, max(runs, 0) // 40)


def ablations(wanted: int, runs: int) -> int:
    return min(wanted, max(runs, 0) // 10)
