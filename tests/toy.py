"""A project whose runs take a moment: the loss is (x - 3)², plus noise that depends on the seed and on x."""

import json
import sys
import time
from pathlib import Path

LABHAND = str(Path(sys.executable).with_name("labhand"))

TRAIN = """\
import json, os, random, time
config = json.load(open("config.json"))
time.sleep(config.get("sleep", 0))
noise = random.Random(f"{os.environ['LABHAND_SEED']} {config['x']}").gauss(0, 0.05)
print("trained with x =", config["x"])
json.dump({"loss": (config["x"] - 3) ** 2 + noise}, open(os.environ["LABHAND_OUT"] + "/results.json", "w"))
"""

OPTIMIZE = {
    "kind": "optimize",
    "metric": "{name: loss, goal: minimize}",
    "run": "python3 train.py",
    "budget": "{runs: 20}",
    "resources": "{time: 1m}",
    "slots": "2",
}
SEARCH = OPTIMIZE | {"search": "{file: config.json, space: {x: {low: 1.0, high: 5.0}}}"}
TASK = {"kind": "task", "budget": "{runs: 5}", "resources": "{time: 1m}"}


def files(**config):
    return {"train.py": TRAIN, "config.json": json.dumps({"x": 0, **config}) + "\n"}


def brief(settings, prose="# Lower the loss\n\nBring the loss down.\n", **changes):
    lines = "".join(f"{key}: {value}\n" for key, value in (settings | changes).items() if value is not None)
    return f"---\n{lines}---\n{prose}"


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def eventually(condition, seconds=90):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
