"""The product's own rule beside keep-if-better on a real noisy problem: the digits example, with edits as ideas.

It needs scikit-learn. Every number is from real training; only the clock, git and the agents are simulated.
"""

import json
import math
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean, stdev

from tests.simulation import SOLO, World, number, simulate

EXAMPLE = Path(__file__).parent.parent / "examples/digits"
RUNS, CAMPAIGNS, TRUTH_SEEDS = 30, 10, range(1, 13)

# Each edit is a line for `train`, and the line that it goes before.
FIRST, BUILDING, TRAINING = "    images, labels =", "    model = MLPClassifier(", "    for epoch in"
STEP, SCORING = "        model.partial_fit(", '    return {"val_loss"'
EDITS = [
    (FIRST, 'config["learning_rate"] *= 1.3'),
    (FIRST, 'config["learning_rate"] *= 2'),
    (FIRST, 'config["learning_rate"] *= 0.5'),
    (FIRST, 'config["learning_rate"] *= 0.9'),
    (FIRST, 'config["width"] += 16'),
    (FIRST, 'config["width"] //= 2'),
    (FIRST, 'config["width"] -= 4'),
    (FIRST, 'config["batch_size"] *= 2'),
    (FIRST, 'config["batch_size"] -= 8'),
    (FIRST, 'config["weight_decay"] /= 10'),
    (FIRST, 'config["weight_decay"] += 0.3'),
    (FIRST, 'config["epochs"] -= 5'),
    (BUILDING, "x_train, x_val = x_train - x_train.mean(0), x_val - x_train.mean(0)"),
    (BUILDING, "x_train, x_val = x_train * 1.25, x_val * 1.25"),
    (BUILDING, "x_train, x_val = x_train.round(), x_val.round()"),
    (BUILDING, "x_train, x_val = x_train[:, ::-1], x_val[:, ::-1]"),
    (BUILDING, "x_train, x_val = x_train[:, 4:], x_val[:, 4:]"),
    (BUILDING, "x_train, x_val = np.tanh(x_train), np.tanh(x_val)"),
    (BUILDING, "x_train, y_train = x_train[::-1], y_train[::-1]"),
    (BUILDING, "x_train, y_train = x_train[:1000], y_train[:1000]"),
    (BUILDING, "x_train = x_train + np.random.RandomState(seed).normal(0, 0.1, x_train.shape)"),
    (TRAINING, 'model.set_params(activation="tanh")'),
    (TRAINING, "model.set_params(beta_1=0.8)"),
    (TRAINING, "model.set_params(beta_2=0.99)"),
    (TRAINING, "model.set_params(epsilon=1e-3)"),
    (TRAINING, "model.set_params(shuffle=False)"),
    (TRAINING, "model.set_params(random_state=np.random.RandomState(seed + 1))"),
    (STEP, "if epoch > 1: model.coefs_[0] *= 0.99"),
    (SCORING, "model.coefs_[-1] *= 1.2"),
    (SCORING, "model.coefs_[-1] *= 0.8"),
]


@cache
def loss(edits, seed):
    source = (EXAMPLE / "train.py").read_text()
    for before, line in (EDITS[edit] for edit in sorted(edits)):
        assert source.count(before) == 1
        indent = before.removesuffix(before.lstrip())
        source = source.replace(before, f"{indent}{line}\n{before}")
    program = {"__name__": "train", "print": lambda *_: None}
    exec(source, program)
    return program["train"](json.loads((EXAMPLE / "config.json").read_text()), seed)["val_loss"]


def true_gain(edits):
    """On seeds that no campaign has."""
    return fmean(loss(frozenset(), seed) - loss(edits, seed) for seed in TRUTH_SEEDS)


def keep_if_better(order, seeds):
    kept = frozenset()
    for edit in order[: RUNS // len(seeds) - 1]:
        if fmean(loss(kept | {edit}, seed) - loss(kept, seed) for seed in seeds) < 0:
            kept |= {edit}
    return kept


def labhand(order, repeat):
    """What was certified, and the shared seeds."""
    world = World(
        joint=lambda ideas, seed, rng: loss(frozenset(order[idea - 1] for idea in ideas), seed),
        merges=lambda idea, others: True,
    )
    campaign = simulate(SOLO, world, repeat, budget=f"{{runs: {RUNS}}}", slots="1")
    certified = campaign.result.holds if campaign.result else ()
    return frozenset(order[number(name) - 1] for name in certified), campaign.opened.seeds


def main():
    found = {"labhand": [], "1 seed": [], "3 seeds": []}
    for repeat in range(CAMPAIGNS):
        rng = Random(f"order {repeat}")
        order = rng.sample(range(len(EDITS)), len(EDITS))
        certified, shared = labhand(order, repeat)
        seeds = [*shared, rng.randrange(100, 2**31)]
        results = certified, keep_if_better(order, seeds[:1]), keep_if_better(order, seeds[:3])
        for kept, edits in zip(found.values(), results, strict=True):
            kept.append(edits)
    print(f"{RUNS} runs, {CAMPAIGNS} campaigns; the baseline's loss is", end=" ")
    print(f"{fmean(loss(frozenset(), seed) for seed in TRUTH_SEEDS):.4f}")
    for rule, kept in found.items():
        gains = [true_gain(edits) for edits in kept]
        print(
            f"{rule:8} true gain {fmean(gains):.4f} ± {stdev(gains) / math.sqrt(CAMPAIGNS):.4f},",
            f"{sum(map(bool, kept))} wins claimed, {sum(gain > 0 for gain in gains)} true,",
            f"{fmean(map(len, kept)):.1f} edits kept",
        )


if __name__ == "__main__":
    main()
