"""An optimization: recover a signal from noise."""

from pathlib import Path
from random import Random
from statistics import fmean

from labhand.bench.tasks import traces
from labhand.bench.tasks.grading import Ask, Grade, items, numbers

COUNT, GOOD_ENOUGH = 100, 0.22


def files(drawn: Random) -> dict[str, str]:
    return {"traces.py": Path(traces.__file__).read_text()}


def grade(drawn: Random, fresh: Random, ask: Ask) -> Grade:
    truths, recorded = zip(*(traces.draw(fresh) for _ in range(COUNT)), strict=True)
    estimates = [numbers(one, traces.LENGTH) for one in items(ask(recorded), COUNT)]
    error = fmean(map(traces.error, truths, estimates))
    at_first = fmean(map(traces.error, truths, recorded))
    outcome = f"the error is {error:.3g}, from {at_first:.3g}; the bar is {GOOD_ENOUGH}"
    return Grade("passed" if error <= GOOD_ENOUGH else "short" if error < at_first else "wrong", outcome)
