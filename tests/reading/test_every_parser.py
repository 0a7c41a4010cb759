import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluster_runner import trace
from cluster_runner.job import StageResult
from cluster_runner.slurm import replies
from labhand.agents.gateway.streams import Event
from labhand.reading import formulas
from tests.parsers import PARSERS, events_in

pytestmark = pytest.mark.slow

ODD = st.sampled_from(
    ["", "\n", "\r", "\0", "\ufeff", "²", "٣", "-1", "0", "1e999", "nan", "[]", "{}", "null", "9" * 30]
)
changes = st.lists(st.tuples(st.integers(0, 999), ODD | st.integers(0, 999) | st.text(max_size=3)), max_size=4)
names = st.from_regex(r"[a-z][a-z0-9_]{0,5}", fullmatch=True)
few = settings(deadline=None, max_examples=30)


@pytest.mark.parametrize("name", PARSERS)
def test_its_sample_is_read(name):
    assert PARSERS[name].read(PARSERS[name].sample)


@settings(deadline=None, max_examples=150)
@given(changes)
def test_a_sample_with_words_changed_is_read_or_refused(changes):
    """A word gives way to odd text, or to another of the sample's words."""
    for parser in PARSERS.values():
        words = re.findall(r"\w+|\W", parser.sample)
        for place, new in changes:
            words[place % len(words)] = new if isinstance(new, str) else words[new % len(words)]
        parser.survives("".join(words))


@few
@given(st.lists(st.tuples(st.integers(1, 10**9), st.sampled_from([*replies.ENDINGS, "RUNNING"]), st.text("a |:é"))))
def test_slurms_rows_are_read_whatever_jobs_are_called(jobs):
    rows = replies.rows("".join(f"{job}|{state}|n1|5|Unknown|None|{name}\n" for job, state, name in jobs))
    assert [(int(row.job_id), row.state, row.name) for row in rows] == jobs


@few
@given(st.dictionaries(names, st.integers(1, 64)), st.sampled_from(["", "(S:0,1)", "(IDX:0-1,3)"]))
def test_slurms_gpus_are_counted_by_type(counts, suffix):
    assert replies.gpus(",".join(["shard:8", *(f"gpu:{name}:{n}{suffix}" for name, n in counts.items())])) == counts


@few
@given(st.integers(1, 10**8))
def test_slurms_time_limits_are_read_exactly(seconds):
    days, hours, minutes = seconds // 86400, seconds // 3600 % 24, seconds // 60 % 60
    start = f"{days}-{hours:02}:" if days else f"{hours}:" if hours else ""
    assert replies.seconds(f"{start}{minutes:02}:{seconds % 60:02}") == seconds


def test_a_time_limit_that_no_float_holds_is_none():
    assert replies.seconds("1:" + "4" * 400) is None


@few
@given(st.lists(st.tuples(names, st.integers(0, 255)), max_size=3), st.integers(0, 99))
def test_a_trace_that_is_cut_anywhere_claims_nothing_that_did_not_happen(stages, cut):
    whole = "".join(f"start {name} 1000\nexit {status} 3000\n" for name, status in stages) + "end exited 3000\n"
    expected = tuple(StageResult(name, status, 2.0) for name, status in stages)

    assert trace.parse("1 n 0\n", whole).own_outcome().stages == expected
    found = trace.parse("1 n 0\n", whole[: cut % len(whole)])
    ended = tuple(stage for stage in found.stages if stage.exit_status is not None)
    assert (found.own_outcome(), ended) == (None, expected[: len(ended)])


@few
@given(st.lists(st.builds(Event, names, st.text("a: \n\u2028é")), max_size=3), st.integers(0, 99))
def test_a_stream_is_the_same_wherever_it_is_split(events, split):
    whole = b"".join(map(Event.encode, events))
    assert events_in(whole[:split], whole[split:]) == events


@few
@given(st.floats(-1e9, 1e9), st.floats(-1e9, 1e9))
def test_a_formula_follows_the_rules_of_arithmetic(x, y):
    assert formulas.number("a.x − 2 × -b['y'] / 4").value({"a": {"x": x}, "b": {"y": y}}) == x - 2 * -y / 4
