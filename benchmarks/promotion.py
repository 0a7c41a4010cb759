"""The true gain that the product's own rules certify, beside keep-if-better at equal compute. Seeded, so it repeats.

The unit is one run's standard deviation. Keep-if-better is credited with all that it keeps, and labhand only with what
it certifies.
"""

import math
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from statistics import fmean, geometric_mean

from tests.simulation import SOLO, World, eager, number, only, simulate

OWN_NOISE, SEED_NOISE = 0.837, 0.547  # 30% of the variance is the seed's
SECONDS = 3600


@dataclass(frozen=True)
class Setting:
    good_share: float
    good_size: float
    null_share: float
    harm_size: float
    half_life: float = math.inf  # ideas after which good ones are half as common
    overlap: float = 0  # the share of pairs of good ideas that fix the same thing, so that only the larger counts
    conflicts: float = 0  # the share of pairs that git cannot merge
    heavy_tails: bool = False
    crashes: float = 0  # the share of ideas that always crash
    skew: bool = False  # every change gains 1 in nine runs of ten, and otherwise loses 9
    late: float = 0  # the share of good ideas that look as bad early as they end up good


RICH, FAINT = Setting(0.15, 3, 0.35, 3), Setting(0.15, 1, 0.35, 1)
BARREN = {
    "nothing matters": Setting(0, 0, 1, 0),
    "already tuned": Setting(0, 0, 0.35, 1),
    "rare disasters": Setting(0, 0, 1, 0, skew=True),
}
PLAIN = {
    "rich": RICH,
    "faint": FAINT,
    "sparse": Setting(0.05, 1, 0.10, 0.7),
    "drying up": Setting(0.30, 3, 0.35, 3, half_life=15),
}
HARDER = {
    "overlapping": replace(RICH, overlap=0.15),
    "conflicting": replace(FAINT, conflicts=0.3),
    "heavy tails": replace(FAINT, heavy_tails=True),
    "crashing": replace(FAINT, crashes=0.2),
    "crossing late": replace(RICH, late=0.5),
}


class Ideas:
    """One campaign's stream of them, the same for every rule."""

    def __init__(self, setting, repeat):
        self.setting, self.repeat = setting, repeat
        self.effect, self.chance = cache(self._effect), cache(self._chance)

    def _chance(self, *what):
        return Random(f"{self.repeat} {what}").random()

    def _effect(self, idea):
        setting, draw = self.setting, self.chance("kind", idea)
        good = setting.good_share * 0.5 ** (idea / setting.half_life)
        scale = setting.good_size if draw < good else 0 if draw < good + setting.null_share else -setting.harm_size
        return -math.log(1 - self.chance("size", idea)) * scale

    def gain(self, ideas):
        overlap, effect = self.setting.overlap, self.effect
        good = [idea for idea in ideas if effect(idea) > 0] if overlap else []
        covered = {
            a for a in good for b in good if effect(b) > effect(a) and self.chance("same", *sorted((a, b))) < overlap
        }
        return sum(effect(idea) for idea in ideas if idea not in covered)

    def crash(self, ideas):
        return bool(self.setting.crashes) and any(self.chance("crash", idea) < self.setting.crashes for idea in ideas)

    def merges(self, idea, others):
        share = self.setting.conflicts
        return not share or all(self.chance("conflict", *sorted((idea, other))) >= share for other in others)

    def noise(self, rng):
        tail = math.sqrt(1 / rng.gammavariate(1.5, 2)) if self.setting.heavy_tails else 1  # Student's, with 3 degrees
        return rng.gauss(0, OWN_NOISE) * tail

    def loss(self, ideas, seed, rng):
        luck = sum(9 if rng.random() < 0.1 else -1 for _ in ideas) if self.setting.skew else 0
        return Random(seed).gauss(0, SEED_NOISE) + self.noise(rng) + luck - self.gain(ideas)

    def pilot(self, ideas, seed, rng):
        """It misjudges each idea in its own way, however often it is run."""
        astray = (Random(self.chance("pilot", idea)).gauss(0, 1 + 0.5 * abs(self.effect(idea))) for idea in ideas)
        return 20 + self.loss(ideas, seed, rng) + sum(astray)

    def glimpse(self, ideas, newest, seed, rng):
        """Noisier, because curves cross; and well above where the loss ends."""
        slow = [idea for idea in ideas if self.effect(idea) > 0 and self.chance("late", idea) < self.setting.late]
        crossing = rng.gauss(0, 1 + 0.5 * abs(self.effect(newest) if newest else 0))
        return 20 + self.loss(ideas, seed, rng) + crossing + 2 * self.gain(slow)


def keep_if_better(ideas, runs, seeds):
    rng, kept = Random(f"noise {ideas.repeat}"), set()

    def measure(trial):
        return -math.inf if ideas.crash(trial) else fmean(ideas.gain(trial) + ideas.noise(rng) for _ in range(seeds))

    best = measure(kept)
    for idea in range(1, runs // seeds):
        if (mean := measure(kept | {idea})) > best:
            kept, best = kept | {idea}, mean
    return ideas.gain(kept)


def campaign_of(ideas, runs, aid, implementer=eager):
    world = World(
        joint=ideas.loss,
        glimpse=ideas.glimpse if aid == "progress.jsonl" else None,
        pilot=ideas.pilot,
        merges=ideas.merges,
        status=lambda run, rng: "incomplete" if ideas.crash(map(number, run.holds)) else "complete",
        seconds=lambda idea, rng: SECONDS,
        implementer=implementer,
    )
    budget = f"{{gpu_hours: {runs}, runs: {10 * runs}, deadline: 100d, tokens: 1000M, usd: 1000}}"
    campaign = simulate(
        SOLO,
        world,
        ideas.repeat,
        budget=budget,
        resources="{gpus: 1, time: 70m}",
        slots="1",
        pilot="true" if aid == "a pilot" else None,
    )
    assert campaign.spent.cost.gpu_hours <= runs
    return campaign


def labhand(ideas, runs, aid):
    """The true gain of what was certified, and whether anything was."""
    campaign = campaign_of(ideas, runs, aid)
    return (ideas.gain(set(map(number, campaign.result.holds))), True) if campaign.result else (0, False)


def one(task):
    setting, runs, aid, repeat = task
    ideas = Ideas(setting, repeat)
    return *labhand(ideas, runs, aid), keep_if_better(ideas, runs, 1), keep_if_better(ideas, runs, 3)


def table(pool, worlds, runs, aid, repeats):
    print(f"\n{runs} runs' worth, with {aid}, {repeats} campaigns each")
    print(f"{'':18}certified  true gain   × 1 seed  × 3 seeds")
    ratios = []
    for name, setting in worlds.items():
        tasks = [(setting, runs, aid, repeat) for repeat in range(repeats)]
        gain, certified, *theirs = map(fmean, zip(*pool.map(one, tasks, chunksize=5), strict=True))
        ratios.append([] if name in BARREN else [gain / other for other in theirs])
        print(f"{name:18}{certified:9.1%}{gain:11.2f}", *(f"{ratio:10.2f}" for ratio in ratios[-1]), flush=True)
    if worlds is PLAIN:
        print(f"{'geometric mean':38}", *(f"{geometric_mean(column):10.2f}" for column in zip(*ratios, strict=True)))


def pruning(name, setting, repeats):
    """With 40 ideas and 100 runs, so that some are left for ablations."""
    counts = Counter()
    for repeat in range(repeats):
        ideas = Ideas(setting, repeat)
        campaign = campaign_of(ideas, 100, "no aid", only(40))
        kept, pruned = (
            set(map(number, names)) for names in (campaign.candidates[campaign.head].holds, campaign.pruned)
        )
        for idea in kept | pruned:
            adds = ideas.gain(kept | {idea}) > ideas.gain(kept - {idea})
            counts[f"{'real' if adds else 'idle'} {'kept' if idea in kept else 'pruned'}"] += 1
        counts["ablations"] += sum(run.purpose == "ablation" for run in campaign.runs.values())
        counts.update({"gain before": ideas.gain(kept | pruned), "gain after": ideas.gain(kept)})
    print(f"{name:18}", ", ".join(f"{what} {count:.0f}" for what, count in sorted(counts.items())))


def main():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor() as pool:
        for aid in ("no aid", "progress.jsonl"):
            table(pool, PLAIN, 150, aid, 100)
            table(pool, PLAIN, 25, aid, 300)
        table(pool, PLAIN, 25, "a pilot", 300)
        table(pool, BARREN, 25, "no aid", 1000)
        table(pool, BARREN, 150, "no aid", 100)
        table(pool, HARDER, 150, "no aid", 50)
        table(pool, {"crossing late": HARDER["crossing late"]}, 150, "progress.jsonl", 50)
    print("\nPruning, added up over 100 campaigns each")
    for name in ("rich", "faint", "overlapping"):
        pruning(name, (PLAIN | HARDER)[name], 100)


if __name__ == "__main__":
    main()
