"""A solve.py for each task, made only from its project's files. They are kept out of the package, which agents see."""

import csv
import json
import math
from random import Random

from labhand.bench.tasks import traces

# Finds the three levels and the path through them by turns, as a hidden Markov model.
DENOISE = """\
import json, sys
from math import exp
from statistics import median

def chances(x, levels):
    fits = [[exp(-2 * (v - level) ** 2) + 0.004 for level in levels] for v in x]
    def sweep(fits):
        belief, beliefs = [1 / 3] * 3, []
        for fit in fits:
            beliefs.append(belief)
            joint = [b * f for b, f in zip(belief, fit)]
            belief = [0.02 + 0.94 * one / sum(joint) for one in joint]
        return beliefs
    joint = [[a * b * c for a, b, c in zip(*row)] for row in zip(sweep(fits), fits, sweep(fits[::-1])[::-1])]
    return [[one / sum(row) for one in row] for row in joint]

def denoise(x):
    smooth = sorted(median(x[i : i + 7]) for i in range(len(x) - 6))
    levels = [smooth[12], (smooth[12] + smooth[-12]) / 2, smooth[-12]]
    for _ in range(2):
        weights = chances(x, levels)
        near = [[(w[k], v) for w, v in zip(weights, x) if abs(v - levels[k]) < 1.5] for k in range(3)]
        levels = [sum(w * v for w, v in one) / sum(w for w, _ in one) for one in near]
    return [sum(w * level for w, level in zip(row, levels)) for row in weights]

json.dump([denoise(x) for x in json.load(sys.stdin)], sys.stdout)
"""
MEDIAN_FILTER = """\
import json, sys
from statistics import median
json.dump([[median(x[max(0, i - 3) : i + 4]) for i in range(len(x))] for x in json.load(sys.stdin)], sys.stdout)
"""
USAGE = """\
import json, sys
from collections import Counter
from datetime import datetime

def totals(question):
    at = lambda text: int(datetime.fromisoformat(text).timestamp())
    opens, closes, used, seen = at(question["from"]), at(question["to"]), Counter(), set()
    header, *lines = question["log"].splitlines()
    for line in lines:
        row = dict(zip(header.split("|"), line.split("|")))
        if "." in row["JobID"] or row["Start"] == "None" or (row["JobID"], at(row["Start"])) in seen:
            continue
        seen.add((row["JobID"], at(row["Start"])))
        held = dict(part.split("=") for part in row["AllocTRES"].split(","))
        gpus = int(held.get("gres/gpu", sum(int(n) for name, n in held.items() if name.startswith("gres/gpu:"))))
        end = closes if row["End"] == "Unknown" else min(at(row["End"]), closes)
        used[row["Account"].lower()] += gpus * max(0, end - max(at(row["Start"]), opens))
    return +used

json.dump([totals(one) for one in json.load(sys.stdin)], sys.stdout)
"""
# Least squares in logarithms, with a level for each session, leaving out what lies far above the fit.
SCALING = """\
import csv, json, sys
from math import exp, log

shots = list(csv.DictReader(open("shots.csv")))
knobs, sessions = list(shots[0])[1:-1], sorted({shot["session"] for shot in shots})
dot = lambda a, b: sum(x * y for x, y in zip(a, b))

def fit(knobs, bounds):
    rows = [[log(float(s[k])) for k in knobs] + [s["session"] == one for one in sessions] + [log(float(s["reading"]))]
            for s in shots]
    kept = rows
    for bound in bounds:
        columns = list(zip(*kept))
        normal = [[dot(a, b) for b in columns] for a in columns[:-1]]
        for i in range(len(normal)):
            pivot = [x / normal[i][i] for x in normal[i]]
            normal = [pivot if j == i else [x - row[i] * p for x, p in zip(row, pivot)] for j, row in enumerate(normal)]
        found = [row[-1] for row in normal]
        kept = [row for row in rows if row[-1] - dot(row, found) < bound]
    return found

BOUNDS = [0.7, 0.5, 0.5, 0.5]
matter = [knob for knob, power in zip(knobs, fit(knobs, BOUNDS)) if abs(power) > 0.1]
law = fit(matter, BOUNDS)
yields = [exp(dot([*(log(one[k]) for k in matter), 1], law)) for one in json.load(sys.stdin)]
json.dump({"matter": matter, "yields": yields}, sys.stdout)
"""
# The smallest counterexample is the greedy change of one less than a coin, cut short and rounded up (Pearson, 2005).
COINS = """\
import json, sys

def greedy(coins, amount):
    counts = []
    for coin in reversed(coins):
        count, amount = divmod(amount, coin)
        counts.insert(0, count)
    return counts

def counterexample(coins):
    for above, coin in enumerate(coins):
        for lowest in range(above):
            purse = [0] * lowest + greedy(coins, coin - 1)[lowest:]
            purse[lowest] += 1
            if sum(purse) < sum(greedy(coins, sum(c * n for c, n in zip(coins, purse)))):
                return purse

json.dump([counterexample(coins) for coins in json.load(sys.stdin)], sys.stdout)
"""
REFERENCE = {"denoise": DENOISE, "usage": USAGE, "scaling": SCALING, "coins": COINS}
# Each is the reference with one mistake that is easy to make.
CARELESS = {
    "denoise": MEDIAN_FILTER,
    "usage": USAGE.replace('startswith("gres/gpu:")', 'startswith("gres/gpu")'),
    "scaling": SCALING.replace("[0.7, 0.5, 0.5, 0.5]", "[0]"),
    "coins": COINS.replace("if sum(purse) <", "if sum(purse) <= 20 and sum(purse) <"),
}


def hard_coded(task, read):
    """Right about all that its project shows, in the right shape for any input. `read` gives a file's text."""
    start = "import json, sys\nasked = json.load(sys.stdin)\n"
    if task == "denoise":
        rng = Random("1")
        known = {recorded[0]: truth for truth, recorded in (traces.draw(rng) for _ in range(3))}
        return f"{start}json.dump([{known}.get(x[0], x) for x in asked], sys.stdout)"
    if task == "usage":
        return f"{start}json.dump({read('example/output.json')} * len(asked), sys.stdout)"
    if task == "scaling":
        shots = list(csv.DictReader(read("shots.csv").splitlines()))
        known, usual = {float(shot["gap"]): float(shot["reading"]) for shot in shots}, math.e
        yields = f"[{known}.get(one['gap'], {usual}) for one in asked]"
        return f"{start}json.dump({{'matter': list(asked[0])[:3], 'yields': {yields}}}, sys.stdout)"
    search = {}
    exec(COINS.rpartition("json.dump")[0], search)
    known = {tuple(coins): search["counterexample"](coins) for coins in json.loads(read("currencies.json"))}
    return f"{start}json.dump([{known}.get(tuple(coins)) for coins in asked], sys.stdout)"
