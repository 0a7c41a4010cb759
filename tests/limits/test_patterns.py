import pytest

from labhand import brief
from labhand.reading import patterns
from labhand.rules import results
from tests import toy

CARELESS = r"(?:\d|\d\d)+s (?P<step>\d+)"  # tries every way to split a row of digits
DIGITS = "1" * 100 + "s x"


def test_a_careless_metric_pattern_makes_the_run_incomplete(capped, monkeypatch):
    monkeypatch.setattr(patterns, "LOG_SECONDS", 0.1)
    asked = brief.parse(toy.brief(toy.SEARCH, metric=f"{{name: loss, goal: min, pattern: '{CARELESS}'}}")).brief

    with capped(), pytest.raises(results.Incomplete, match=r"metric\.pattern took over 0\.1 s .* Simplify it"):
        results.metrics(asked, None, f"1s 2\n{DIGITS}", 1.0)


def test_a_careless_monitor_pattern_loses_only_the_lines_that_it_is_slow_on(capped):
    with capped():
        assert patterns.named_groups(CARELESS, f"1s 1\n{DIGITS}\n1s 2") == [{"step": "1"}, {"step": "2"}]


@pytest.mark.slow
def test_of_many_slow_lines_only_the_last_are_tried(capped):
    with capped(seconds=2):
        assert patterns.named_groups(CARELESS, "1s 1\n" + f"{DIGITS}\n" * 1000 + "1s 2") == [{"step": "2"}]


def test_only_the_start_of_a_long_line_is_searched_for_progress():
    log = "".join(f"{'x' * length}step {length}\n" for length in (400, 500))
    assert patterns.named_groups(r"step (?P<step>\d+)", log) == [{"step": "400"}]


@pytest.mark.parametrize("huge", [r"\d{100000000}", r"(?:(?:\d{999}){999}){999}", "x" * 1000], ids=len)
def test_a_huge_pattern_is_refused(capped, huge):
    with capped():
        [problem] = brief.parse(toy.brief(toy.TASK, monitor=f"'(?P<step>{huge})'")).problems
    assert "at most 1,000 characters, or 100,000" in problem.message
