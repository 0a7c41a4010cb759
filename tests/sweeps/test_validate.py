import signal
import subprocess

import psutil
import pytest

from tests import toy

pytestmark = pytest.mark.slow
BRIEF = toy.OPTIMIZE | {"run": "python3 train.py $LABHAND_SEED", "checks": "test -e $LABHAND_RUN_TREE/models"}
SCORE = "cp $LABHAND_RUN_TREE/results.json ."


def validate(shell, status, **changes):
    toy.write(shell.folder, {"BRIEF.md": toy.brief(BRIEF, **changes)})
    return shell.json("validate", status=status)


def test_a_whole_path_needs_no_model_and_leaves_nothing(shell):
    found = validate(shell, 0, score=SCORE, guard="{name: smoke, at_most: 0}")
    assert [(step["name"], step["state"]) for step in found["steps"]] == [
        (name, "ok") for name in ("environment", "run", "checks", "score", "numbers")
    ]
    assert "smoke 1" in found["steps"][-1]["detail"] and "misses a guard" in found["notes"][0]
    assert not [*shell.top.glob("state/*"), *shell.top.glob("tmp/*")]


@pytest.mark.parametrize(
    ("changes", "step", "words"),
    [
        ({"run": "python3 train.py crash $LABHAND_SEED"}, "run", "AssertionError"),
        ({"score": "cat models/last.txt"}, "score", "No such file"),
        ({"guard": "{name: accuracy, at_least: 0.9}"}, "numbers", 'has no "accuracy"'),
    ],
)
def test_it_names_the_step_that_fails(shell, changes, step, words):
    [failed] = [one for one in validate(shell, 1, **changes)["steps"] if one["state"] == "failed"]
    assert failed["name"] == step and failed["fix"]
    assert words in failed["detail"] + failed["log_tail"]


def test_ctrl_c_ends_the_job_and_clears_the_cluster(shell):
    toy.write(shell.folder, {"BRIEF.md": toy.brief({"kind": "sweep", "run": "echo up; sleep 60", "cluster": "hpc"})})
    shell.with_cluster(kind="workstation")
    with subprocess.Popen([toy.LABHAND, "validate"], cwd=shell.folder, env=shell.variables) as process:
        [log] = toy.eventually(lambda: [log for log in shell.top.glob("root/runs/*/*/run.log") if log.read_text()])
        job = psutil.Process(int(log.with_name("claim").read_text().split()[0]))
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not job.is_running() or job.status() == psutil.STATUS_ZOMBIE
    assert not list(shell.top.glob("root/runs/*"))
