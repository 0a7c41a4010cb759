import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labhand import brief
from labhand.rules import results
from tests import toy


def asked(**changes):
    return brief.parse(toy.brief(toy.SEARCH, **changes), "BRIEF.md", None).brief


PLAIN, PATTERN = asked(), asked(metric=r"{name: loss, goal: minimize, pattern: 'loss=(\S+)'}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_are_kept_and_the_rest_is_left(encoding):
    content = '{"loss": 1, "acc": 5e-1, "note": "x", "ok": true, "bad": NaN, "wall_seconds": 0}'.encode(encoding)

    assert results.metrics(PLAIN, content, "", 2.5) == {"loss": 1, "acc": 0.5, "wall_seconds": 2.5}


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "it wrote no results.json"),
        (b"", "cannot be read"),
        (b'{"loss": 0.', "cannot be read"),
        (b"{'loss': 1}", "cannot be read"),
        pytest.param(b"[" * 100_000, "cannot be read", id="deep"),
        (b'{"loss": 1, "loss": 2}', "in it twice"),
        (b"[0.5]", "must hold one object"),
        (b'{"Loss": 1}', 'no "loss". It has Loss'),
        *((b'{"loss": %s}' % value, "not a finite") for value in b'NaN -Infinity 1e999 null true "1" [1]'.split()),
    ],
)
def test_anything_but_a_finite_number_is_incomplete(content, problem):
    with pytest.raises(results.Incomplete, match=problem):
        results.metrics(PLAIN, content, "", 1.0)


def test_of_very_many_numbers_the_metric_and_the_first_are_kept():
    content = json.dumps({f"n{n}": n for n in range(10_000)} | {"loss": 1}).encode()

    assert results.metrics(PLAIN, content, "", 1.0).keys() == {"loss", "wall_seconds", *(f"n{n}" for n in range(100))}


def test_a_guards_metric_is_needed_too():
    with pytest.raises(results.Incomplete, match='no "accuracy"'):
        results.metrics(asked(guard="[{name: accuracy, at_least: 0.9}]"), b'{"loss": 1}', "", 1.0)


@pytest.mark.parametrize("content", [None, b'{"loss": 7}', b"[1, 2]", b"not JSON"])
def test_a_pattern_takes_the_last_match_whatever_results_json_holds(content):
    assert results.metrics(PATTERN, content, "loss=2\nloss=1e-3\ndone", 1.0)["loss"] == 0.001


@pytest.mark.parametrize("log", ["", "loss=1\nloss=nan", "loss=1\nloss=high"])
def test_a_pattern_does_not_fall_back_on_an_earlier_value(log):
    with pytest.raises(results.Incomplete):
        results.metrics(PATTERN, None, log, 1)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_arrives_exactly(value):
    assert results.metrics(PLAIN, b'{"loss": %r}' % value, "", 1.0)["loss"] == value


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_pattern_finds_lines_however_they_end(newline):
    anchored = asked(metric=r"{name: loss, goal: minimize, pattern: '^loss=([\d.]+)$'}")
    assert results.metrics(anchored, None, f"loss=2{newline}loss=1.5{newline}", 1.0)["loss"] == 1.5


@pytest.mark.parametrize("number", ["1.5e-05", "1.5E3", "1.5D+02"])
def test_a_pattern_that_cuts_off_an_exponent_gives_no_result(number):
    digits = asked(metric=r"{name: loss, goal: minimize, pattern: 'loss=([\d.]+)'}")
    with pytest.raises(results.Incomplete, match="leaves out the exponent"):
        results.metrics(digits, None, f"loss={number}\n", 1.0)
