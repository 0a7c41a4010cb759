import pytest

from labhand.brief import parse
from tests.brief.samples import TASK, text_with


def search(space="{a: {low: 1, high: 2}}", rest="file: a.json"):
    return {"search": f"{{space: {space}, {rest}}}"}


def test_every_problem_comes_at_once_in_the_order_of_lines():
    reading = parse(
        "---\nkind: optimize\nmetric: {name: a, goal: minimize, target: low}\nheld_out: test.csv\n"
        "resources:\n  mem: 8\n  gpu_typ: a100\n  cpus: 4\ncrew: archipelago\nbudget: {usd: 5}\n---\n"
    )
    assert [(problem.line, problem.key) for problem in reading.problems] == [
        (2, "run"),
        (3, "metric.target"),
        (4, "held_out"),
        (6, "resources.mem"),
        (7, "resources.gpu_typ"),
        (9, "crew"),
    ]
    assert (reading.brief.metric.name, reading.brief.resources.cpus, reading.brief.resources.mem) == ("a", 4, None)


def test_the_caller_can_place_problems_of_its_own():
    reading = parse(text_with(resources="\n  cpus: 2\n  gpu_type: a1000", slots=""), "briefs/a.md")
    assert str(reading.problem("resources.gpu_type", "no.")) == "briefs/a.md:8: resources.gpu_type: no."
    assert reading.problem("resources.time", "no.").line == 6
    assert [reading.given(key) for key in ("resources.cpus", "resources.gpus", "slots")] == [True, False, False]


def test_only_the_bad_items_of_a_list_are_dropped():
    reading = parse(text_with(guard="[{name: a}, {name: b, at_most: 1}, {at_least: 2}, {name: d, at_most: x}]"))
    assert [problem.key for problem in reading.problems] == ["guard.0", "guard.2.name", "guard.3.at_most"]
    assert [guard.name for guard in reading.brief.guard] == ["b"]


@pytest.mark.parametrize(
    ("keys", "key", "says"),
    [
        ({"kind": None}, "kind", "Write optimize, investigate, task, falsify or sweep"),
        ({"kind": "optimze"}, "kind", "Did you mean optimize?"),
        ({"metric": None}, "metric", "needs a metric"),
        ({"metric": "val_loss"}, "metric", "The keys are name, goal"),
        ({"metric": "{name: a, goal: }"}, "metric.goal", "Write minimize or maximize"),
        ({"metric": "{name: a, gaol: min}"}, "metric.gaol", "Did you mean goal?"),
        ({"metric": "{name: a, goal: min, pattern: 'loss=.*'}"}, "metric.pattern", "exactly one group"),
        ({"metric": "{name: a, goal: min, pattern: '(a'}"}, "metric.pattern", "not a regular expression"),
        ({"run": "''"}, "run", "empty"),
        ({"run": "[python, a.py]"}, "run", "found a list"),
        ({"budget": None}, "budget", "at least one"),
        ({"budget": None, "budgte": "{runs: 5}"}, "budgte", "Did you mean budget?"),
        ({"budget": "", "runs": "5"}, "runs", "belongs under budget"),
        ({"budget": "{runs:5}"}, "budget.runs:5", "space after the colon"),
        ({"budget": "{runs: 0}"}, "budget.runs", "at least 1"),
        ({"budget": "{usd: -5}"}, "budget.usd", "at least 0"),
        ({"budget": "{usd: unlimited}"}, "budget.usd", "US dollars"),
        ({"budget": "{gpu_hours: 1,5}"}, "budget.gpu_hours", "comma"),
        ({"budget": "{deadline: 3}"}, "budget.deadline", "without a unit"),
        ({"budget": "{gpu_hours: 0}", "resources": "{gpus: 1}"}, "budget.gpu_hours", "ask for a GPU"),
        ({"budget": "{gpu_hours: 1}", "resources": "{gpus: 4, time: 1h}"}, "resources.time", "only 15m"),
        ({"resources": "{time: 4d}"}, "resources.time", "budget.deadline"),
        ({"resources": "{time: 0s}"}, "resources.time", "more than 0"),
        ({"resources": "{gpus: 0, gpu_type: a100}"}, "resources.gpu_type", "gpus is 0"),
        ({"guard": "{name: a, at_least: 2, at_most: 1}"}, "guard", "nothing is at least 2"),
        ({"guard": "{name: a, within: 0.5}"}, "guard.within", "percentage"),
        ({"protect": "eval.py, tests/"}, "protect", "[brackets]"),
        ({"protect": "|\n  eval.py\n  tests/"}, "protect", "one line"),
        ({"base": "--all"}, "base", "dash"),
        ({"network": "maybe"}, "network", "neither true nor false"),
        ({"env": "conda"}, "env", "{conda: NAME_OR_PATH}"),
        ({"title": "Mine"}, "title", "first heading"),
        ({"crew": "search"}, "search", "needs this key"),
        ({"crew": "solo", **search()}, "crew", "would ignore search"),
        (TASK | {"crew": "search"}, "crew", "kind: optimize"),
        (TASK | search(), "search", "kind: task has no use"),
        (TASK | {"score": "x"}, "score", "kind: task has no use"),
        (TASK | {"held_out": "x"}, "held_out", "kind: task has no use"),
        (TASK | {"guard": "{name: a, at_most: 1}"}, "guard", "kind: task has no use"),
        ({"kind": "task"}, "metric", "kind: task has no use"),
        (search(rest=""), "search", "how values reach"),
        (search(rest="file: a.json, args: '{value}'"), "search.args", "Keep one"),
        (search(rest="file: ../a.json"), "search.file", "outside the project"),
        (search(rest="file: /a.json"), "search.file", "outside the project"),
        (search(rest="file: a.toml"), "search.file", "use args"),
        (search(rest="args: '--{name}'"), "search.args", "no {value}"),
        (search(rest="args: '{key}={value}'"), "search.args", '"{key}" is not a placeholder'),
        (search("{}"), "search.space", "nothing to search"),
        (search("{a: [1, 8]}"), "search.space.a", "say which is meant"),
        (search("{a: }"), "search.space.a", "say which is meant"),
        (search("{a: {choice: [1]}}"), "search.space.a.choice", "Did you mean choices?"),
        (search("{a: {choices: []}}"), "search.space.a.choices", "nothing to choose"),
        (search("{a: {choices: [1, 1.0]}}"), "search.space.a.choices", "earlier choice"),
        (search("{a: {choices: [[1]]}}"), "search.space.a.choices.0", "one value"),
        (search("{a: {low: 2, high: 1}}"), "search.space.a", "below high"),
        (search("{a: {low: 0, high: 1, log: true}}"), "search.space.a", "cannot reach zero"),
        (search("{a: {low: 1, high: 9, log: true, step: 2}}"), "search.space.a", "no step"),
        (search("{a: {low: 1, high: 2, step: 5}}"), "search.space.a", "no wider"),
        (search("{a: {low: 0.5, high: 2, integer: true}}"), "search.space.a", "whole numbers"),
    ],
)
def test_one_mistake_gives_one_problem(keys, key, says):
    [problem] = parse(text_with(**keys)).problems
    assert problem.key == key
    assert says in problem.message


def test_a_limit_on_disk_is_refused():
    [problem] = parse(text_with(resources="{disk: 2}")).problems
    assert "cannot limit a run's disk" in problem.message


@pytest.mark.parametrize("directions", ["[one]", "[same, Same]", "one, two", str(list("abcdefghi"))])
def test_islands_need_a_few_different_directions(directions):
    [problem] = parse(text_with(directions=directions)).problems
    assert "2 to 8 different directions" in problem.message
