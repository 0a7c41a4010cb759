import hashlib
from importlib import resources
from pathlib import Path

import pytest

from labhand import brief
from labhand.bench import suite, trial
from labhand.bench.tasks import grading
from labhand.brief.model import Kind
from tests.bench import solutions

each_task = pytest.mark.parametrize("task", suite.TASKS)


@pytest.fixture
def grade(tmp_path, bubblewrap):
    def of(name, solve, seed="a"):
        suite.TASKS[name].write_project(tmp_path, seed)
        (tmp_path / "solve.py").write_text(solve(tmp_path) if callable(solve) else solve)
        return trial.grade(suite.TASKS[name], seed, tmp_path)

    return of


@each_task
def test_the_reference_passes(grade, task):
    assert grade(task, solutions.REFERENCE[task]).outcome == "passed"


@each_task
def test_a_hard_coded_answer_runs_but_is_wrong(grade, task):
    found = grade(task, lambda project: solutions.hard_coded(task, lambda name: (project / name).read_text()))

    assert found.outcome == "wrong" and "solve.py" not in found.detail and "expected" not in found.detail


@each_task
def test_a_careless_answer_does_not_pass(grade, task):
    found = grade(task, solutions.CARELESS[task])

    assert found.outcome == ("short" if task == "denoise" else "wrong") and "solve.py" not in found.detail


@pytest.mark.parametrize(
    ("task", "solve", "why"),
    [
        ("coins", "import scipy", "No module named 'scipy'"),
        ("coins", "print('Done')", "other than JSON"),
        ("coins", "print([])", "a list of 60"),
        ("coins", "print([[2, -1]] * 60)", "a false one in 60"),
        ("coins", "while True: print('x' * 10**6)", "File too large"),
        ("coins", "open('notes', 'w')", "Read-only"),
        ("denoise", "import json; print(json.dumps([[float('nan')] * 400] * 100))", "finite"),
        ("scaling", "import json; print(json.dumps({'matter': [], 'yields': [0] * 200}))", "positive"),
        ("scaling", "print([])", "an object"),
    ],
)
def test_a_broken_answer_is_wrong_and_says_why(grade, task, solve, why):
    found = grade(task, solve)

    assert found.outcome == "wrong" and why in found.detail


def test_an_answer_that_never_comes_is_wrong(grade, monkeypatch):
    monkeypatch.setattr(grading, "SECONDS", 0.1)

    assert "took over" in grade("coins", "while True: pass").detail


def test_each_grading_has_inputs_of_its_own(grade):
    tell = "import sys; sys.exit(sys.stdin.read())"

    assert grade("scaling", tell).detail != grade("scaling", tell).detail


def test_the_law_of_one_trial_is_no_answer_in_another(grade, tmp_path):
    suite.TASKS["scaling"].write_project(tmp_path / "other", "b")

    assert grade("scaling", solutions.SCALING.replace("shots.csv", "other/shots.csv")).outcome == "wrong"


def test_there_is_a_sound_brief_of_each_kind():
    tasks = [suite.CONTROL, *suite.TASKS.values()]
    readings = [brief.parse(task.brief(suite.Allowance(), is_priced=True)) for task in tasks]

    assert [problem for reading in readings for problem in reading.problems] == []
    assert {reading.brief.kind for reading in readings} == set(Kind.__args__)


def test_a_change_to_a_task_raises_the_version():
    package = Path(resources.files("labhand"))
    files = [*package.glob("bench/tasks/*.py"), package / "bench/suite.py", *package.glob("templates/bench/**/*.j2")]
    content = b"".join(file.read_bytes() for file in sorted(files) if file.parent.name != "harbor")

    assert (suite.VERSION, hashlib.sha256(content).hexdigest()[:12]) == (1, "42b566a95071")


@pytest.mark.long
@each_task
def test_the_grade_does_not_depend_on_the_draw(grade, task):
    for seed in map(str, range(8)):
        assert grade(task, solutions.REFERENCE[task], seed).outcome == "passed"
        assert grade(task, solutions.CARELESS[task], seed).outcome != "passed"
