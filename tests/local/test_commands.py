"""`new`, `check` and `status`, and what `run` refuses before it starts."""

import json
import os
import pty
import subprocess
import sys

import pytest

from tests import toy
from tests.local.project import labhand

pytestmark = pytest.mark.slow


def test_help_imports_nothing_heavy():
    code = "import sys, labhand.cli; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert {"pydantic", "rich", "jinja2", "asyncio"}.isdisjoint(modules)


def test_new_copies_an_example_that_passes_check(tmp_path):
    assert "labhand run digits/BRIEF.md" in labhand("new", "digits", cwd=tmp_path).stdout

    checked = labhand("check", "digits", cwd=tmp_path)

    assert checked.returncode == 0
    assert "runs 80, cpu_hours 500," in checked.stdout


def test_new_overwrites_nothing_and_names_its_examples(tmp_path):
    toy.write(tmp_path, {"digits/train.py": "mine"})

    taken, unknown = (labhand("new", name, cwd=tmp_path) for name in ("digits", "mnist"))

    assert (taken.returncode, unknown.returncode) == (2, 2)
    assert (tmp_path / "digits/train.py").read_text() == "mine"
    assert "There are: digits" in unknown.stderr


def test_check_and_run_refuse_with_every_problem_and_write_nothing(project):
    project.write(
        toy.SEARCH,
        {"train.py": "print(1)"},
        search="{file: config.json, space: {y: {low: 1, high: 2}}}",
        budget="{runs: 3}",
        data="[nowhere, .]",
        protect="tests/",
        checks=f"HF_TOKEN=hf_{'a' * 34} true",
    )

    checked, refused = labhand("check", project.brief, "--json"), project.run(status=2)

    problems = json.loads(checked.stdout)["problems"]
    assert checked.returncode == 2
    assert refused == {"state": "invalid", "problems": problems}
    assert [(problem["line"], problem["key"]) for problem in problems] == [
        (4, "run"),
        (5, "budget.runs"),
        (8, "search.space.y"),
        (9, "data"),
        (9, "data"),
        (10, "protect"),
        (11, "checks"),
    ]
    assert not project.state.exists()


def test_a_folder_that_holds_something_else_is_not_taken_for_state(project):
    toy.write(project.state, {"thesis.tex": ""})

    assert "already holds something else" in project.write().run(status=2)["problems"][0]["message"]
    assert [path.name for path in project.state.iterdir()] == ["thesis.tex"]


def test_a_machine_without_git_is_told_so(project):
    project.write().variables["PATH"] = ""

    assert "labhand needs git" in project.run(status=1)["reason"]


def test_status_without_a_campaign_is_refused(project):
    done = project.write().command("status")

    assert done.returncode == 2
    assert "no campaign has been started" in done.stderr


def test_a_bare_run_on_a_terminal_shows_live_progress_and_status_finds_it(project, tmp_path):
    variables = project.write().variables | {"XDG_STATE_HOME": str(tmp_path / "xdg"), "TERM": "xterm", "COLUMNS": "99"}
    ours, theirs = pty.openpty()
    command = [toy.LABHAND, "run"]
    with subprocess.Popen(command, cwd=project.folder, env=variables, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        screen = subprocess.run(["cat"], stdin=ours, capture_output=True, text=True).stdout
        os.close(ours)
        result = process.stdout.read().decode()

    assert all(words in screen for words in ("Lower the loss", "of 20", "Budget", "\x1b["))
    assert result.startswith("Improved.")
    assert str(tmp_path / "xdg/labhand") in result
    assert labhand("status", cwd=project.folder, env=variables).stdout == result
