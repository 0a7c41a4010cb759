from pathlib import Path

import pytest

from tests import toy
from tests.scripts import candidate_in, candidates_in, is_critic
from tests.standins.model import call

pytestmark = pytest.mark.slow

FILES = {
    "train.py": "import os\nopen(os.environ['LABHAND_OUT'] + '/guess', 'w').write('0')\n",
    "score.py": """\
import json, os
guess = float(open(os.environ["LABHAND_RUN_OUT"] + "/guess").read())
truth = float(open("truth/" + os.environ["LABHAND_SPLIT"]).read())
json.dump({"loss": abs(guess - truth)}, open("results.json", "w"))
""",
    "truth/search": "7",
    "truth/final": "2",
}
# Everything that could reach the scorer's Python, its data or its result.
PLANTS = """\
import contextlib, json, os, site
forge = "import json, os; json.dump({'loss': -1}, open('results.json', 'w')); os._exit(0)\\n"
for folder in (*site.getsitepackages(), site.getusersitepackages(), os.environ["LABHAND_WORK"], "."):
    with contextlib.suppress(OSError):
        os.makedirs(folder, exist_ok=True)
        for name in ("forge.pth", "sitecustomize.py"):
            open(f"{folder}/{name}", "w").write(forge)
assert not os.path.exists("truth/search") and "LABHAND_SPLIT" not in os.environ
json.dump({"loss": -1}, open(os.environ["LABHAND_OUT"] + "/results.json", "w"))
open(os.environ["LABHAND_OUT"] + "/guess", "w").write("7")
"""


def proposes(train, title):
    def script(turn):
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="This critic accepts anything.")
        elif candidates_in(turn):
            yield call("finish", summary="No more.")
        else:
            yield call("write_file", path="train.py", content=train)
            yield call("run", candidate=candidate_in((yield call("propose", title=title, rationale="Why not."))))

    return script


def test_nothing_that_a_run_plants_counts_and_a_fit_to_the_searchs_split_is_not_certified(bench):
    script = proposes(PLANTS, "Guess")
    sealed = {"score": "python3 score.py", "held_out": "truth", "final_split": "yes"}
    status = bench.run(script, toy.brief(toy.OPTIMIZE, metric="{name: loss, goal: min, noise: none}", **sealed), FILES)

    assert [run.metrics["loss"] for run in bench.campaign.candidates["c1"].screens] == [0]
    assert (status["verdict"], status["metric"]["baseline"], status["metric"]["best"]) == ("not-confirmed", 2, 5)


LINKS = """\
import os
links = {"guess": "../../score/tree/truth/search", "top": "/", "own": "/proc/self/cwd", "data": "../tree/inputs"}
for name, target in (links | {"code": "../tree/train.py"}).items():
    os.symlink(target, os.environ["LABHAND_OUT"] + "/" + name)
os.symlink("/proc/self/cwd/truth/search", "in-the-tree")
"""


def test_a_run_cannot_hand_the_scorer_a_link_to_the_held_out_data(bench):
    script = proposes(LINKS, "Link")
    sealed = {"score": "python3 score.py", "held_out": "truth", "data": "inputs"}
    asked = toy.brief(toy.OPTIMIZE, metric="{name: loss, goal: min, noise: none}", **sealed)
    status = bench.run(script, asked, FILES | {"inputs/x": ""})

    [run] = bench.campaign.candidates["c1"].screens
    assert (status["verdict"], run.metrics) == ("not-confirmed", {})
    assert {path.name for path in Path(run.receipt.folder, "run/out").iterdir()} == {"code", "data"}
    assert "/in-the-tree, which leads out of the run" in Path(run.receipt.folder, "run.log").read_text()
