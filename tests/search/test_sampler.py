import math
import shlex
from statistics import median

from hypothesis import given
from hypothesis import strategies as st

from labhand import brief
from labhand.search import arguments
from labhand.search.sampler import Trial, suggestions
from tests import toy


def space(text):
    return brief.parse(toy.brief(toy.OPTIMIZE, search=f"{{file: a.json, space: {text}}}"), "", None).brief.search.space


def search(space, gain, most):
    trials = []
    while len(trials) < most and (point := next(suggestions(space, trials, seed=1), None)):
        trials.append(Trial(point, gain(point)))
    return [trial.point for trial in trials]


def test_a_finite_space_is_tried_once_through_and_no_further():
    points = search(space("{a: {choices: [x, true, null]}, b: {low: 0.1, high: 0.3, step: 0.1}}"), lambda _: 0, 99)

    assert len(points) == 9
    assert {(point["a"], point["b"]) for point in points} == {
        (a, b) for a in ("x", True, None) for b in (0.1, 0.2, 0.3)
    }


def test_it_closes_in_on_the_best_and_stays_clear_of_failures():
    def gain(point):
        return -math.inf if point["lr"] > 0.01 else -abs(math.log10(point["lr"]) + 4)

    points = search(space("{lr: {low: 1e-8, high: 1.0, log: true}}"), gain, 30)

    assert all(1e-8 <= point["lr"] <= 1 for point in points)
    assert median(map(gain, points[-10:])) > -1.5  # at random it is -2 at best


def test_a_point_that_is_still_running_is_not_suggested_again():
    assert list(suggestions(space("{n: {low: 1, high: 2}}"), [Trial({"n": 1}, None)], seed=1)) == [{"n": 2}]


@given(st.text(), st.sampled_from(["{name}={value}", "{name}='{value}'", '{name}="{value}"']))
def test_a_value_reaches_the_command_as_one_word(value, template):
    assert shlex.split(arguments.render(template, {"a.b": value, "c": True})) == [f"a.b={value}", "c=true"]
