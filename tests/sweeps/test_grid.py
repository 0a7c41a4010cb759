import subprocess

import pytest

from labhand import brief
from labhand.brief import grid
from labhand.rules import authority


def read(*lines, kind="sweep"):
    return brief.parse("\n".join(["---", f"kind: {kind}", *lines, "---"]))


def shell(command):
    return subprocess.run(["sh", "-c", command], capture_output=True, text=True, env={"HOME": "/h"}).stdout


@pytest.mark.parametrize("value", ["0.1", "", "a b", "it's", 'say "x"', "$(echo no); `echo no`", "\\", "*", "{v}"])
@pytest.mark.parametrize("place", ["{v}", "'{v}'", '"{v}"', "\"\"{v}''"])
def test_a_value_arrives_as_one_word_whatever_is_around_it(place, value):
    assert shell(grid.fill(f"printf '<%s>' {place}", {"v": value})) == f"<{value}>"


def test_the_shell_keeps_its_own_braces():
    command = "v=own; echo ${HOME} ${v} \\{v} {other} $HOME{v} {v} | awk '{print}'"
    assert shell(grid.fill(command, {"v": "1", "HOME": "no"})) == "/h own {v} {other} /h1 1\n"


def test_values_stay_as_typed_and_the_last_name_varies_fastest():
    asked = read("run: train {LR} {n}", "grid: {LR: [1e-4, 0.10], n: [010, no]}").brief
    points = [tuple(grid.point(asked.grid, index).values()) for index in range(4)]
    assert points == [("1e-4", "010"), ("1e-4", "no"), ("0.10", "010"), ("0.10", "no")]
    assert brief.Brief.model_validate_json(asked.model_dump_json()) == asked


def test_the_budget_follows_from_the_grid_and_pays_for_no_model():
    reading = read("run: train {n}", "grid: {n: [1, 2, 3]}", "repeats: 2", "resources: {gpus: 2, time: 30h}")
    budget = reading.brief.budget
    assert reading.problems == []
    assert budget.runs == 6
    assert budget.gpu_hours > 6 * 2 * 30 and budget.deadline > 6 * 30 * 3600
    assert authority.amount(reading.brief).usd == 0


@pytest.mark.parametrize(
    ("lines", "key", "words"),
    [
        ([], "run", "needs the command"),
        (["run: train ${n}", "grid: {n: [1]}"], "grid.n", "has no {n}"),
        (["run: train {n}", "grid: {n: [1, 1]}"], "grid.n", "listed twice"),
        (["run: train {n}", "grid: {n: []}"], "grid.n", "nothing to run"),
        (["run: train {n}", "grid: {n: {low: 1}}"], "grid.n", "List the values"),
        (["run: echo $(cat {n})", "grid: {n: [a b]}"], "grid.n", "cannot be quoted safely"),
        (["run: train {n}", "grid: {n: [1, 2]}", "budget: {runs: 1}"], "budget.runs", "has 2 runs"),
        (["run: train", "repeats: 20000"], "repeats", "Split it"),
        (["run: train", "metric: {name: a, goal: min}"], "metric", "kind: optimize"),
        (["run: train", "crew: solo"], "crew", "no crew"),
    ],
)
def test_what_is_refused(lines, key, words):
    [problem] = read(*lines).problems
    assert problem.key == key and words in problem.message


def test_only_a_sweep_takes_a_grid():
    problems = read("grid: {n: [1]}", "crew: none", "budget: {runs: 1}", kind="task").problems
    assert [problem.key for problem in problems] == ["grid", "crew"]
