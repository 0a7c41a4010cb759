import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from uv import find_uv_bin

from labhand.bench import suite
from labhand.cli import main
from tests import toy
from tests.bench import solutions
from tests.conftest import installed

HARBOR = "harbor==0.26.0"
OFFLINE = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


def export(folder):
    return CliRunner().invoke(main, ["bench", "export", str(folder)], catch_exceptions=False)


def test_an_export_keeps_its_seed_from_the_agent_and_overwrites_nothing(tmp_path):
    assert export(tmp_path).exit_code == 0
    verifier = (tmp_path / "scaling/tests/test.sh").read_text()

    shown = [path for path in (tmp_path / "scaling/environment").rglob("*") if path.is_file()]
    assert {path.name for path in shown} == {"Dockerfile", "shots.csv"}
    assert not any(re.search(r"SEED=(\w+)", verifier)[1] in path.read_text() for path in shown)
    assert export(tmp_path).exit_code == 2 and (tmp_path / "scaling/tests/test.sh").read_text() == verifier


@pytest.fixture
def harbor(tmp_path, bubblewrap):
    if os.geteuid():
        pytest.skip("the verifier changes its user, which takes root")
    python = [installed("micromamba"), "create", "-qy", "--override-channels", "-c", "conda-forge", "python=3.12"]
    subprocess.run([*python, "--prefix", prefix := tmp_path / "harbor"], check=True)
    subprocess.run([find_uv_bin(), "pip", "install", "-q", "--python", prefix / "bin/python", HARBOR], check=True)
    return prefix / "bin/harbor"


@pytest.mark.long
@pytest.mark.timeout(900)
def test_harbor_rewards_the_reference_and_nothing_else(tmp_path, harbor):
    export(exported := tmp_path / "exported")
    solves = {("reference", task): solve for task, solve in solutions.REFERENCE.items()}
    for task in suite.TASKS:
        project = exported / task / "environment/app"
        solves["hard-coded", task] = solutions.hard_coded(task, lambda name, at=project: (at / name).read_text())
    solves["peeking", "scaling"] = "open('/tests/test.sh')"
    for (kind, task), solve in solves.items():
        folder = shutil.copytree(exported / task, tmp_path / "tasks" / f"{kind}-{task}")
        toy.write(folder / "solution", {"solve.py": solve, "solve.sh": "#!/bin/bash\ncp /solution/solve.py /app\n"})

    options = ["--path", "tasks", "--agent", "oracle", "--env", "tests.bench.harbor_environment:Bubblewrap"]
    variables = os.environ | OFFLINE | {"PYTHONPATH": str(Path(__file__).parents[2]), "HOME": str(tmp_path)}
    subprocess.run([harbor, "run", *options, "--n-concurrent", "2"], cwd=tmp_path, env=variables, check=True)

    trials = {file.parent.name.partition("__")[0]: file for file in tmp_path.glob("jobs/*/*/result.json")}
    rewards = {name: json.loads(file.read_text())["verifier_result"]["rewards"] for name, file in trials.items()}
    assert rewards == {f"{kind}-{task}": {"reward": kind == "reference"} for kind, task in solves}
    assert "Permission denied" in (trials["peeking-scaling"].parent / "verifier/test-stdout.txt").read_text()
