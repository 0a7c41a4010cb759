"""What a job sees, and how its numbers are read."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import toy
from tests.local.project import EXACT_TRAIN

pytestmark = pytest.mark.slow


def test_a_sandboxed_job_has_the_users_python_and_data_and_nothing_else(project, tmp_path, bubblewrap):
    venv = tmp_path / "my venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    toy.write(next(venv.glob("lib/*/site-packages")), {"only_mine.py": ""})
    project.variables |= {"PATH": f"{venv}/bin:{os.environ['PATH']}", "MY_TOKEN": "secret"}
    looks = f"""\
import os, only_mine
assert open("inputs/images.txt").read() == "cats"
assert not os.access("inputs/images.txt", os.W_OK)
assert not os.path.exists({str(project.brief)!r}) and not os.path.exists(".env")
assert "MY_TOKEN" not in os.environ and os.environ["LABHAND_SMOKE"] == "0"
assert all(os.access(os.environ["LABHAND_" + name], os.W_OK) for name in ("OUT", "WORK", "CHECKPOINT"))
"""
    files = {"train.py": looks + EXACT_TRAIN, "inputs/images.txt": "cats", ".env": "KEY=secret"}

    status = project.write(files=files, data="inputs", run="python train.py").run()

    assert status["verdict"] == "improved"
    assert all(run.receipt.sandboxed for run in project.campaign.runs.values())


@pytest.fixture
def without_bubblewrap(project, tmp_path):
    (folder := tmp_path / "bin").mkdir()
    (folder / "python3").symlink_to(Path(sys.executable).resolve())
    for program in ("git", "sh", "bash", "env"):
        (folder / program).symlink_to(shutil.which(program))
    project.variables["PATH"] = str(folder)


def test_a_search_needs_no_bubblewrap(project, without_bubblewrap):
    assert project.write().run()["verdict"] == "improved"
    assert not any(run.receipt.sandboxed for run in project.campaign.runs.values())


def test_agents_code_is_refused_without_bubblewrap(project, without_bubblewrap):
    problems = project.write(search=None).run(status=2)["problems"]

    assert any("only in bubblewrap" in problem["message"] for problem in problems)


def test_a_pattern_reads_the_last_value_in_the_log(project):
    train = "import json\nx = json.load(open('config.json'))['x']\nprint('acc=0.1', f'acc={x}e-1', sep='\\r')"
    metric = r"{name: accuracy, goal: maximize, noise: none, pattern: 'acc=(\S+)'}"

    found = project.write(files={"train.py": train}, metric=metric).run()["metric"]

    assert (found["baseline"], found["best"], found["gain"]) == (0, 0.3, 0.3)


def test_only_the_scorer_sees_held_out_data_and_only_its_number_counts(project):
    train = """\
import json, os
assert not os.path.exists("private/answer.txt")
open(os.environ["LABHAND_OUT"] + "/guess.txt", "w").write(str(json.load(open("config.json"))["x"]))
json.dump({"loss": -100}, open("results.json", "w"))
"""
    score = """\
import json, os
guess, answer = int(open(os.environ["LABHAND_RUN_OUT"] + "/guess.txt").read()), open("private/answer.txt").read()
print("the answer is", answer)
assert json.load(open("config.json"))["x"] == 0, "the scorer runs from the baseline's files"
json.dump({"loss": abs(guess - int(answer.split()[0]))}, open("results.json", "w"))
"""
    files = {"train.py": train, "score.py": score, "private/answer.txt": "4 xyzzy"}

    found = project.write(files=files, score="python3 score.py", held_out="private").run()["metric"]

    assert (found["baseline"], found["best"], found["self_reported"]) == (4, 1, False)
    assert not [file for file in project.state.glob("record/**/*") if file.is_file() and b"xyzzy" in file.read_bytes()]


def test_a_better_number_does_not_excuse_a_failed_check_or_a_broken_guard(project):
    project.write(
        files={"train.py": EXACT_TRAIN.replace("** 2}", '** 2, "size": x}')},
        search="{file: config.json, space: {x: {choices: [1, 2, 3]}}}",
        checks=json.dumps(["test -f train.py", "! grep 2 config.json"]),
        guard="[{name: size, at_most: 2}]",
    )

    assert project.run()["metric"]["best"] == 4
    assert "a check exited with status 1" in project.trials()[2].reason
    assert project.trials()[3].standing == "dropped"


def test_a_lab_sends_the_runs_to_slurm(slurm, project, tmp_path):
    cluster = f"kind: slurm\nroot: {tmp_path}/scratch\npoll_interval: 1s\n"
    lab = toy.write(tmp_path / "lab", {"lab.yaml": "members: [ada]\n", "clusters/hpc.yaml": cluster})
    project.variables["SLURM_CONF"] = os.environ["SLURM_CONF"]

    status = project.write(cluster="hpc").run("--lab", lab)

    assert status["verdict"] == "improved"
    for run in project.campaign.runs.values():
        assert run.receipt.machine in ("c1", "c2")
        assert Path(run.receipt.folder).is_relative_to(tmp_path / "scratch")
