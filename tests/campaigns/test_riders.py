"""Merging changes and stopping runs, with real git and real jobs."""

import json

import pytest

from labhand.store.code import Code
from tests import toy
from tests.local.project import Project, labhand
from tests.scripts import candidate_in, candidates_in, is_critic
from tests.standins.model import call

pytestmark = pytest.mark.slow

# Each file in gains/ lowers the loss by its number. A run with a harmful one takes for ever after its first report.
TRAIN = """\
import glob, json, os, random, time
gain = sum(float(open(name).read()) for name in glob.glob("gains/*"))
loss = random.Random(f"{os.environ['LABHAND_SEED']} {gain}").gauss(0, 0.05) - gain
with open(os.environ["LABHAND_OUT"] + "/progress.jsonl", "w") as progress:
    print(json.dumps({"step": 25, "total": 100, "loss": loss + 1}), file=progress)
time.sleep(300 if gain < 0 else float(open("pause").read()))
json.dump({"loss": loss}, open("results.json", "w"))
"""


def idea(name, gain):
    yield call("shell", command=f"git checkout -q . ; git clean -qfd; mkdir -p gains; echo {gain} >gains/{name}")
    proposed = yield call("propose", title=f"Add {name}", rationale="It should help.")
    yield call("run", candidate=candidate_in(proposed))


def trying(*ideas):
    def script(turn):
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="It is earned.")
        elif candidates_in(turn):
            yield call("finish", summary="No more.")
        else:
            for name, gain in ideas:
                yield from idea(name, gain)

    return script


def test_two_changes_from_one_head_are_run_together_and_published_as_a_commit_each(bench):
    brief = toy.brief(toy.OPTIMIZE, budget="{runs: 20}")

    status = bench.run(trying(("a", 5), ("b", 3)), brief, {"train.py": TRAIN, "pause": "0"})

    campaign, code = bench.campaign, Code(bench.state / "code.git")
    assert (status["verdict"], status["metric"]["gain"]) == ("improved", pytest.approx(8, abs=0.3))
    assert sorted(code.text("log", "--format=%s", campaign.result.commit).split("\n")) == ["Add a", "Add b", "Baseline"]
    assert labhand("verify", bench.state).returncode == 0
    blended = [run for run in campaign.runs.values() if run.riders]
    assert blended and all({"gains/a", "gains/b"} <= set(code.files(run.spec.commit)) for run in blended)


def test_changes_that_add_nothing_are_not_published(bench):
    train = """\
import glob, json
gains = {name: float(open(name).read()) for name in glob.glob("gains/*")}
json.dump({"loss": -max(gains.values(), default=0)}, open("results.json", "w"))
"""
    edits = {"Add small": "echo 1 >gains/small", "Add fair": "echo 2 >gains/fair", "Add large": "echo 3 >gains/large"}
    edits["Add large"] += "; rm gains/fair"

    def one_by_one(turn):
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="It is earned.")
        elif edits:
            title = next(iter(edits))
            yield call("shell", command=f"mkdir -p gains; {edits.pop(title)}")
            yield call("run", candidate=candidate_in((yield call("propose", title=title, rationale="It helps."))))
        else:
            yield call("finish", summary="No more.")

    brief = toy.brief(toy.OPTIMIZE, metric="{name: loss, goal: minimize, noise: none}")
    status = bench.run(one_by_one, brief, {"train.py": train})

    campaign, code = bench.campaign, Code(bench.state / "code.git")
    assert (status["verdict"], status["metric"]["gain"]) == ("improved", 3)
    assert code.text("log", "--format=%s", campaign.result.commit).split("\n") == ["Add large", "Baseline"]
    assert [file.name for file in (bench.applied(status) / "gains").iterdir()] == ["large"]
    assert [campaign.candidates[name].reason.removeprefix("it was kept, but ") for name in ("c1", "c2")] == [
        "the other changes did as well without it, in r6",
        "the code is the same without it",
    ]
    assert labhand("verify", bench.state).returncode == 0


def test_a_run_whose_curve_trails_is_stopped(bench):
    brief = toy.brief(toy.OPTIMIZE, budget="{runs: 10000, cpu_hours: 1.2}", resources="{time: 2m}")

    status = bench.run(trying(("bad", -5)), brief, {"train.py": TRAIN, "pause": "2"})

    assert status["verdict"] == "not-confirmed"
    assert bench.campaign.candidates["c1"].reason == "r4 was stopped early, as its curve trailed"


def test_changes_to_one_line_conflict_and_others_merge(tmp_path):
    code = Code(tmp_path / "git").create()
    base = code.tree_with(code.text("mktree"), "f", b"1\n2\n3\n4\n5\n")
    first, other, last = (
        code.tree_with(base, "f", text) for text in (b"a\n2\n3\n4\n5\n", b"b\n2\n3\n4\n5\n", b"1\n2\n3\n4\nz\n")
    )

    assert code.with_change(first, base, other) is None
    assert code.read(code.with_change(first, base, last), "f") == b"a\n2\n3\n4\nz\n"
    assert code.with_change(first, base, first) == first


def test_a_searchs_trials_are_screened_by_the_pilot_and_the_record_verifies(tmp_path):
    space = "{args: '{value}', space: {x: {choices: [3, 9, 10]}}}"
    run = """sh -c 'echo "{\\"loss\\": $(((${1:-0} - 3) * (${1:-0} - 3) * SCALE))}" >results.json' -"""
    commands = {"run": json.dumps(f"SCALE=1 {run}"), "pilot": json.dumps(f"SCALE=10 {run}")}
    project = Project(tmp_path).write(search=space, **commands)

    status = project.run()

    assert (status["verdict"], status["metric"]["gain"]) == ("improved", 9)
    assert {x: len(trial.screens) for x, trial in project.trials().items()} == {3: 1, 9: 0, 10: 0}
    assert labhand("verify", project.state).returncode == 0
