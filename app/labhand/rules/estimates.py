"""What each change adds to the metric, from one regression over all the recent runs that held it or did not.

A run is taken for its seed's level, plus the effects of its changes, plus noise. These estimates only choose what to
certify, so a wrong one costs some gain and never makes a false "improved".
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from labhand.record.state import Campaign, Candidate, Run
from labhand.record.values import Share
from labhand.rules import comparison

WINDOW = 120  # runs; older ones were of a head that has since changed
# Before its first run, a change is thought slightly harmful, and of any size up to a few times the noise.
PRIOR_MEAN, PRIOR_SPREAD = -0.3, 2.5
LEAST_FREEDOM = 2  # under which the noise may be off many times over
TRUSTED_FREEDOM = 4  # from which the noise is taken from repeats alone, and not from the baseline's seeds
FARTHEST = 1e6  # times the noise; a value beyond it is only "very bad" or "very good"

Row = tuple[frozenset[str], int, float]  # a run's changes, its seed, and its gain over the baseline's mean


@dataclass(frozen=True)
class Estimates:
    effects: dict[str, float]
    errors: dict[str, float]
    levels: dict[int, float]  # by seed
    noise: float  # of one run, once its seed's level is taken out
    freedom: int  # how many repeats that rests on

    @property
    def knows_noise(self) -> bool:
        return self.freedom >= LEAST_FREEDOM

    def lead(self, change: str) -> float:
        """In standard errors."""
        return self.effects[change] / self.errors[change] if change in self.effects else -math.inf

    def expected(self, holds: Iterable[str], seed: int) -> float:
        return self.levels.get(seed, 0) + sum(self.effects.get(change, 0) for change in holds)


def of(campaign: Campaign) -> Estimates:
    return _remembered(campaign, "screens", campaign.screened, campaign.baseline.screens)


def of_pilots(campaign: Campaign) -> Estimates:
    return _remembered(campaign, "pilots", campaign.piloted, campaign.baseline.pilots)


def gain(campaign: Campaign, value: float) -> float:
    """Over the baseline's mean, positive when better."""
    before = fmean(comparison.values(campaign.baseline.screens, campaign.metric.name))
    return comparison.gain(campaign.metric, before, value)


def of_head(campaign: Campaign) -> float:
    """The head's gain over the baseline. It was selected on these runs, so it errs high."""
    found, holds = of(campaign), campaign.candidates[campaign.head].holds
    return fmean(found.expected(holds, seed) for seed in found.levels) if holds else 0


def of_kept(campaign: Campaign, change: Candidate) -> Share | None:
    """As it is now, or as when it was kept if that is surer: the runs without it leave the window."""
    found = of(campaign)
    now = Share(gain=found.effects[change.id], error=found.errors[change.id]) if change.id in found.effects else None
    return min(filter(None, (now, change.share)), key=lambda share: share.error, default=None)


def _remembered(campaign: Campaign, key: str, runs: list[Run], baseline: list[Run]) -> Estimates:
    """Fitted again only when another run has ended."""
    if key not in campaign.memo or campaign.memo[key][0] != len(runs):
        campaign.memo[key] = len(runs), _fit(campaign, runs[-WINDOW:], baseline)
    found: Estimates = campaign.memo[key][1]
    return found


def _fit(campaign: Campaign, runs: list[Run], baselines_runs: list[Run]) -> Estimates:
    name = campaign.metric.name
    baseline = comparison.values(baselines_runs, name)
    before = fmean(baseline)
    spread = max(comparison.spread(baseline), 1e-9 * abs(before), 1e-100)
    gains = (comparison.gain(campaign.metric, before, value) for value in comparison.values(runs, name))
    limit = min(FARTHEST * max(spread, abs(before)), 1e100)
    rows = [(run.holds, run.spec.seed, max(-limit, min(one, limit))) for run, one in zip(runs, gains, strict=True)]
    return fit(rows, min(spread, 1e100))


def fit(rows: Sequence[Row], baseline_spread: float) -> Estimates:
    import numpy

    everywhere = frozenset.intersection(*(holds for holds, _, _ in rows))  # which the levels then include
    changes = sorted({change for holds, _, _ in rows for change in holds - everywhere})
    seeds = sorted({seed for _, seed, _ in rows})
    design = numpy.zeros((len(rows), len(changes) + len(seeds)))
    column = {name: number for number, name in enumerate([*changes, *seeds])}
    for number, (holds, seed, _) in enumerate(rows):
        design[number, [column[name] for name in (*holds - everywhere, seed)]] = 1
    gains = numpy.array([one for _, _, one in rows])

    # A run with a change that no other run has says nothing about the noise.
    counts = Counter(change for holds, _, _ in rows for change in holds)
    repeated = [all(counts[change] > 1 for change in holds) for holds, _, _ in rows]
    part = design[repeated][:, design[repeated].any(axis=0)]
    solution, _, rank, _ = numpy.linalg.lstsq(part, gains[repeated], rcond=None)
    squares, freedom = float(numpy.sum((gains[repeated] - part @ solution) ** 2)), len(part) - int(rank)
    squares += max(TRUSTED_FREEDOM - freedom, 0) * baseline_spread**2
    noise = max(math.sqrt(squares / max(freedom, TRUSTED_FREEDOM)), float(numpy.ptp(gains)) / FARTHEST, 1e-100)

    # In units of the noise. The last column is what all seeds share.
    design, values, count = numpy.c_[design, numpy.ones(len(rows))], gains / noise, len(changes)
    centre = numpy.r_[numpy.full(count, PRIOR_MEAN), numpy.zeros(len(seeds)), numpy.median(values)]
    seed_variance = max(baseline_spread / noise, 1) ** 2
    prior = numpy.r_[
        numpy.full(count, PRIOR_SPREAD**2), numpy.full(len(seeds), seed_variance), 1 + numpy.ptp(values) ** 2
    ]
    for _ in range(3):  # a change that is far larger than expected gets room, so that it drags no other with it
        covariance = numpy.linalg.inv(design.T @ design + numpy.diag(1 / prior))
        mean = centre + covariance @ design.T @ (values - design @ centre)
        prior[:count] = numpy.maximum(PRIOR_SPREAD**2, mean[:count] ** 2)
    errors = numpy.sqrt(numpy.maximum(numpy.diag(covariance)[:count], 1e-12))
    return Estimates(
        dict(zip(changes, (noise * mean[:count]).tolist(), strict=True)),
        dict(zip(changes, (noise * errors).tolist(), strict=True)),
        dict(zip(seeds, (noise * (mean[count:-1] + mean[-1])).tolist(), strict=True)),
        noise,
        freedom,
    )
