"""An installed labhand needs nothing from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.local.project import git

pytestmark = [pytest.mark.long, pytest.mark.timeout(1200)]

CHECKOUT = Path(__file__).parents[2]


def wheel(folder):
    """By way of the sdist."""
    subprocess.run([find_uv_bin(), "build", "--python", sys.executable, "--out-dir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{CHECKOUT.as_uri()}@{git(CHECKOUT, 'rev-parse', 'HEAD').strip()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_labhand_runs_the_example(tmp_path, source):
    def run(program, *arguments):
        variables = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
        command = [tmp_path / "venv/bin" / program, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, check=True).stdout

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    run("pip", "install", "--quiet", "--constraint", CHECKOUT / "constraints.txt", source(tmp_path / "dist"))

    run("labhand", "new", "digits")
    status = json.loads(run("labhand", "run", "digits/BRIEF.md", "--json"))

    # The search is random, so now and then its winner is rightly not confirmed.
    assert (status["state"], status["incomplete_runs"]) == ("done", 0)
    assert status["metric"]["best"] < status["metric"]["baseline"]
    assert "<svg" in Path(status["report"]).read_text()
    git(tmp_path / "digits", "apply", status["patch"] or status["unconfirmed_patch"])
