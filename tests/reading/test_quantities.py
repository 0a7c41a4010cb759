import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labhand.reading import quantities as q

PARSERS = [
    q.parse_number,
    q.parse_count,
    q.parse_dollars,
    q.parse_percentage,
    q.parse_memory,
    q.parse_duration,
    q.parse_hours,
]


@pytest.mark.parametrize(
    ("parse", "value", "spellings"),
    [
        (q.parse_duration, 5400, ["90m", "90 min", "1.5h", "1h30m", "1H 30M", "1 hour and 30 minutes", "01:30:00"]),
        (q.parse_duration, 129_600, ["1-12:00:00", "1-12:00", "36:00:00", "1.5 days", "1d, 12h"]),
        (q.parse_duration, 0.2, ["200ms", "0.2s", ".2 sec"]),
        (q.parse_hours, 40, ["40", "40h", "40 hours", "1d 16h"]),
        (q.parse_memory, 8192, ["8GB", "8G", "8 gb", "8GiB", "8Gi", "8192M", "8\xa0GB"]),
        (q.parse_memory, 1, ["1KB", "0.5MB"]),
        (q.parse_dollars, 50, ["50", "$50", "$ 50.00", "50$", "50 USD", "US$50", "50 dollars"]),
        (q.parse_count, 2_000_000, ["2M", "2m", "2 million", "2000k", "2e6", "2_000_000"]),
        (q.parse_count, 1100, ["1.1k"]),
        (q.parse_count, 10, ["010"]),
        (q.parse_percentage, 0.007, ["0.7%", "0.7 %", ".7 percent"]),
        (q.parse_number, -0.0001, ["-1e-4", "-1E-4", "−0.0001", "-.0001"]),
    ],
)
def test_every_spelling_gives_the_same_value(parse, value, spellings):
    assert {text: parse(text) for text in spellings} == dict.fromkeys(spellings, value)


@pytest.mark.parametrize(
    ("parse", "text", "says"),
    [
        (q.parse_duration, "90", "without a unit"),
        (q.parse_duration, "1:30", "1h 30m or 1m 30s"),
        (q.parse_duration, "1h30", "not a length of time"),
        (q.parse_duration, "-1h", "not a length of time"),
        (q.parse_duration, "1-2 days", "not a length of time"),
        (q.parse_duration, "2 months", "not a length of time"),
        (q.parse_duration, "2026-01-31", "not a length of time"),
        (q.parse_duration, "1,5h", "comma"),
        (q.parse_duration, "1e99d", "limit"),
        (q.parse_memory, "8", "8GB or 8MB"),
        (q.parse_dollars, "€50", "US dollars"),
        (q.parse_dollars, "$1,000", "comma"),
        (q.parse_count, "1.5", "whole number"),
        (q.parse_count, "1.000", "thousands"),
        (q.parse_count, "1e999", "too large"),
        (q.parse_percentage, "0.5", "a fraction or a percentage"),
        (q.parse_number, "nan", "not a number"),
        (q.parse_number, "1e999", "too large"),
        (q.parse_number, "9" * 5000, "too long"),
    ],
)
def test_a_refusal_names_the_cause(parse, text, says):
    with pytest.raises(ValueError, match=says):
        parse(text)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(5400, "1h 30m"), (45, "45s"), (45.4, "45s"), (59.7, "1m"), (2.34, "2.3s"), (0, "0s"), (90_000, "1d 1h")],
)
def test_durations_are_shown_briefly(seconds, text):
    assert q.format_duration(seconds) == text


@given(st.integers(0, q.MAX_DURATION_DAYS * 86_400_000))
def test_a_duration_survives_being_written(milliseconds):
    assert q.parse_duration(q.format_exact_duration(milliseconds / 1000)) == milliseconds / 1000


@given(st.integers(1, 10**9))
def test_memory_survives_being_written(megabytes):
    assert q.parse_memory(q.format_memory(megabytes)) == megabytes


@given(st.floats(0, 1000))
def test_a_percentage_survives_being_written(fraction):
    assert q.parse_percentage(q.format_percentage(fraction)) == fraction


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_is_read_exactly(number):
    assert q.parse_number(repr(number)) == number


@given(st.sampled_from(PARSERS), st.text() | st.text("0123456789.,:-+_e $%hmsdkgb", max_size=12))
def test_any_text_gives_a_number_or_a_refusal(parse, text):
    with contextlib.suppress(ValueError):
        assert abs(parse(text)) < float("inf")
