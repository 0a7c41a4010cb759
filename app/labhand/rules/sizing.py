"""How a budget of runs is divided between the baseline, the ideas and the certification."""

from labhand.brief.model import Metric

FEWEST_PAIRS, USUAL_PAIRS, MOST_PAIRS = 3, 6, 12
EXACT_PAIRS = 2  # without noise, a second pair only proves that there is none


def shared_seeds(metric: Metric | None, runs: int) -> int:
    """How many seeds the baseline is measured on, and a candidate at most before its promotion."""
    if metric is None:
        return 1
    return 3 if metric.noise == "seed" and runs >= 24 else 2


def fewest_pairs(metric: Metric) -> int:
    return EXACT_PAIRS if metric.noise == "none" else FEWEST_PAIRS


def pairs(metric: Metric, runs: int) -> int:
    """A quarter of a large budget, and up to two thirds of a small one: with under six pairs few gains can be shown."""
    if metric.noise == "none":
        return EXACT_PAIRS
    return max(FEWEST_PAIRS, min(USUAL_PAIRS, (runs - 2) // 3), min(MOST_PAIRS, runs // 8))


def fewest_runs(metric: Metric) -> int:
    return shared_seeds(metric, 0) + 1 + 2 * fewest_pairs(metric)
