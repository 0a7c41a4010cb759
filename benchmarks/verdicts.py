"""How often a simulated campaign ends `improved`. Every campaign is seeded, so the rates repeat exactly."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from random import Random

from labhand.rules import family
from tests.simulation import PAIR_NOISE, SEARCH, World, gaining, simulate

GAIN = 2 * PAIR_NOISE
MANY, FEW = 10_000, 2_000


def nothing(idea):
    return 0


def one_step_either_way(idea, seed, rng):
    return seed % 5 + (rng.choice((-1, 1)) if idea else 0)


def rare_disaster(idea, seed, rng):
    """Candidates gain 1 nine times in ten, and otherwise lose 9."""
    return rng.gauss(0, 0.3) + (0 if not idea else 9 if rng.random() < 0.1 else -1)


def with_loss(loss, runs, seed):
    world = World(loss=loss, seconds=lambda idea, rng: rng.uniform(8, 12))
    return simulate(SEARCH, world, seed, budget=f"{{runs: {runs}}}")


def with_one_good_idea(runs, seed):
    """Any of the ideas that the campaign tries is the good one, the last included."""
    rng = Random(f"which idea {seed}")
    while True:
        good = rng.randint(1, runs * 3 // 4)  # never fewer than there can be
        campaign = with_loss(gaining(lambda idea, good=good: GAIN * (idea == good)), runs, rng.getrandbits(64))
        if any(run.candidate == f"c{good}" for run in campaign.runs.values()):
            return campaign


def continued(runs, seed):
    """The last of up to ten campaigns, each of which continues the one before, until one says `improved`."""
    chain, parent, world = [], None, World(loss=gaining(nothing))
    while len(chain) < 10 and not (chain and chain[-1].result):
        opened = {"parent": parent, "id": str(len(chain))}
        chain.append(simulate(SEARCH, world, f"{seed} {len(chain)}", opened=opened, budget=f"{{runs: {runs}}}"))
        parent = family.parent(chain[-1], "", chain, has_baseline_moved=True)
    return chain[-1]


def with_noise(noise):
    return partial(with_loss, gaining(nothing, noise))


# Each world, and how many campaigns are simulated at each budget of runs.
WORLDS = {
    "nothing matters": (partial(with_loss, gaining(nothing)), {100: MANY, 24: MANY, 9: MANY}),
    "nothing matters, Cauchy noise": (with_noise(lambda rng: rng.gauss(0, 1) / rng.gauss(0, 1)), {100: FEW, 24: FEW}),
    "nothing matters, log-normal noise": (with_noise(lambda rng: rng.lognormvariate(0, 1)), {100: FEW, 24: FEW}),
    "nothing matters, results of 0 or 1": (with_noise(lambda rng: rng.randint(0, 1)), {100: FEW, 24: FEW, 9: FEW}),
    "nothing matters, one step either way": (partial(with_loss, one_step_either_way), {100: MANY, 24: FEW, 9: FEW}),
    "nothing matters, continued nine times": (continued, {24: MANY}),
    "no mean gain, from a rare disaster": (partial(with_loss, rare_disaster), {100: FEW, 24: FEW}),
    "every idea gains": (partial(with_loss, gaining(lambda idea: GAIN)), {100: MANY, 24: MANY, 9: MANY}),
    "one idea gains": (with_one_good_idea, {100: MANY, 24: MANY}),
}


def improved(name, runs, seed):
    return WORLDS[name][0](runs, seed).conclusion.verdict == "improved"


def main():
    with ProcessPoolExecutor() as pool:
        for name, (_, budgets) in WORLDS.items():
            for runs, count in budgets.items():
                rate = sum(pool.map(partial(improved, name, runs), range(count), chunksize=100)) / count
                print(f"{name}, {runs} runs: {rate:.2%} of {count:,} campaigns improved", flush=True)


if __name__ == "__main__":
    main()
