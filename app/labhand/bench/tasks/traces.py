"""Recordings of a channel that jumps between three levels."""

from math import sqrt
from random import Random
from statistics import fmean

LENGTH = 400


def draw(rng: Random) -> tuple[list[float], list[float]]:
    """The true levels, and what was recorded."""
    levels = [rng.uniform(-2, 2)]
    for _ in range(2):
        levels.append(levels[-1] + rng.uniform(1, 2))
    level, truth = rng.choice(levels), []
    for _ in range(LENGTH):
        if rng.random() < 0.04:
            level = rng.choice([other for other in levels if other != level])
        truth.append(level)
    return truth, [value + rng.gauss(0, 6 if rng.random() < 0.05 else 0.5) for value in truth]


def error(truth: list[float], estimate: list[float]) -> float:
    return sqrt(fmean((true - guess) ** 2 for true, guess in zip(truth, estimate, strict=True)))
