import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labhand.agents import curves

ROWS = [{"step": 1, "loss": 1e-4}, {"step": 2, "loss": 0.5}]


@pytest.mark.parametrize(("start", "newline"), [("\ufeff", "\r\n"), ("\n", "\r"), ("# loss\n", " \n\n")])
def test_progress_is_read_however_it_was_saved(start, newline):
    assert list(curves.rows([(start + newline.join(map(json.dumps, ROWS))).encode()])) == ROWS


def test_a_line_that_is_ambiguous_or_broken_is_counted_and_left_out():
    found = curves.parse([b'{"loss": 1, "loss": 2}\n{"loss": 1,5}\n' + b"[" * 100_000 + b'\n{"loss": 3}'], str)
    assert (found.bad_lines, found.curves["loss"].points) == (3, [(4, 3)])


@given(st.lists(st.dictionaries(st.text(max_size=3), st.floats(allow_nan=False), min_size=1, max_size=3), max_size=3))
def test_progress_arrives_exactly(rows):
    assert list(curves.rows(["\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode()])) == rows
