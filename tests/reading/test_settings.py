import pytest
from hypothesis import given
from hypothesis import strategies as st

from labhand.brief import Budget
from labhand.reading import settings

CLEAN = Budget(runs=2000, usd=50, gpu_hours=1.5, deadline=36 * 3600)


@pytest.mark.parametrize(
    "typed",
    [
        "runs=2000 usd=50 gpu_hours=1.5 deadline=36h",
        "Runs: 2k, USD: $50, GPU-hours: 90 mins, Deadline: 1 Day 12 Hours.",
        "to runs = 2 thousand; usd = $ 50; gpu hours = 1h 30m and deadline = 1-12:00:00, please!",
        "`runs=2e3,usd=50 USD,gpu_hours=90 m,deadline=1 day, 12 hours` (it is nearly there)",
        'runs=`2_000`\xa0usd="50"  gpu_hours=“1.5”\tdeadline=1 day and 12 h. That should do',
    ],
)
def test_every_spelling_gives_the_same_budget(typed):
    assert Budget.model_validate(settings.only(typed)) == CLEAN


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        ("runs=5 Runs=10", "runs is given twice"),
        ("runs=", "runs has no value"),
        ("gpu_hours=90 minuts", '"minuts" is not understood'),
        ("runs=200 usd 50", '"usd" is not understood|"200 usd 50" is not a whole'),
        ("usd 50 runs=200", '"50 runs=200" is not understood'),
        ("runs=200. And usd=50", "is not understood"),
        ("runs=1 000", '"1 000" is not a whole number'),
        ("usd=1,5", "a comma may mark"),
        ("deadline=1:30", "Write 1h 30m or 1m 30s"),
        ("gpu_type=RTX 4090", "quotes around a name"),
        ("partition=gpu, cpu", '"cpu" is not understood'),
    ],
)
def test_nothing_that_might_change_a_value_is_passed_over(typed, says):
    with pytest.raises(ValueError, match=says):
        Budget.model_validate(settings.only(typed))


@pytest.mark.parametrize(
    ("typed", "found", "rest"),
    [
        ("Goal: a finer mesh, runs=5", {}, "Goal: a finer mesh, runs=5"),
        ("gpu_hours = 90 min Does it hold?", {"gpu_hours": "90 min"}, " Does it hold?"),
        ("inherit=r4, r7/a.h5, runs=5\n3 more", {"inherit": "r4, r7/a.h5", "runs": "5"}, "\n3 more"),
        ("kind=task, model=openai:x 3 plots", {"kind": "task", "model": "openai:x"}, " 3 plots"),
    ],
)
def test_a_question_may_follow_the_settings(typed, found, rest):
    assert settings.leading(typed, lists=["inherit"]) == (found, rest)


@given(
    st.dictionaries(
        st.sampled_from(["runs", "usd", "gpu_hours", "deadline", "cluster"]),
        st.sampled_from(["no", "010", "1e-4", "90 min", "1h 30m", "$50", "1-12:00:00", "@Ada", "é/x.y"]),
    ),
    st.sampled_from(["=", " = ", ": "]),
    st.sampled_from([" ", ",", ", ", "; ", " and "]),
)
def test_settings_are_read_back_as_typed(pairs, sign, between):
    assert settings.only(between.join(key + sign + value for key, value in pairs.items())) == pairs
