import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labhand.reading.problems import Refused
from labhand.reading.yaml_text import load_yaml


def test_nothing_is_retyped():
    document = load_yaml("a: no\nb: 010\nc: 1:30\nd: 2026-01-31\ne: 'null'\nf: null\ng:", "f")
    assert document.data == {"a": "no", "b": "010", "c": "1:30", "d": "2026-01-31", "e": "null", "f": None, "g": None}


def test_keys_are_normalised_but_the_users_own_names_are_not():
    document = load_yaml("GPU-Hours: 1\nHeld out: x\nSpace: {Weight-Decay: {LOW: 1}}", "f", names_under={"space"})
    assert document.data == {"gpu_hours": "1", "held_out": "x", "space": {"Weight-Decay": {"low": "1"}}}


def test_a_problem_is_placed_at_its_key_or_the_nearest_parent():
    document = load_yaml("a: 1\nb:\n  - x\n  - c.d: 2\n", "f", first_line=10)
    lines = {key: document.problem(key, "").line for key in ("b.0", "b.1.c.d", "b.7", "z")}
    assert lines == {"b.0": 12, "b.1.c.d": 13, "b.7": 11, "z": 10}
    assert document.get("b.1.c.d") == "2"


def test_an_alias_repeats_its_anchor():
    document = load_yaml("a: &x {k: &y [1]}\nb: *x\nc: &z [*y, *x]\nd: *z", "f")
    assert document.data["b"] == {"k": ["1"]}
    assert document.data["d"] == [["1"], {"k": ["1"]}]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("runs: 1\nRuns: 2", "f:2: runs: this key is also on line 1"),
        ("b: {usd: 1,500, runs: 2}", 'f:1: b.usd: "1,500" is ambiguous'),
        ("run: “python a.py”", "f:1: run: this is in curly quotes"),
        ('run: "a\\0"', "f:1: run: this has an escape for NUL"),
    ],
)
def test_lesser_problems_leave_the_rest_readable(text, says):
    document = load_yaml(f"{text}\nlast: x", "f")
    [problem] = document.problems
    assert str(problem).startswith(says)
    assert document.data["last"] == "x"


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("a: 1\nb:\n\tc: 2", 3, "tab"),
        ("a: 1\nb:\n\xa0\xa0c: 2", 3, "no-break space"),
        ("a: {b: 1\nc: 2\nd: 3", 1, "Close every bracket"),
        ("a: 1\nb: 'x\nc: 2", 2, "Close the quote"),
        ("a: 1\nb:2\nc: 3", 2, "space after the colon"),
        ('a: "(\\d+)"', 1, "single quotes"),
        ("a: 1\nprotect: *.py", 2, "Put it in quotes"),
        ("members: [@org/team]", 1, "in quotes"),
        ("a: !!python/name:os.getcwd", 1, "tag"),
        ("a: 1\nb: \x07", 2, "control character"),
        ("```yaml\na: 1\n```", 1, "Markdown code fence"),
        ("- a\n- b", 1, "found a list"),
        ("a: 1\n---\nb: 2", 2, "second YAML document"),
        ("[a]: 1", 1, "a key must be a name"),
        ('a: "\\UFFFFFFFF"', 1, "not valid YAML"),
        pytest.param("a: &x [*x]", 1, "alias", id="cycle"),
        pytest.param("a: " + "[" * 5000, 1, "nested deeper", id="deep"),
        pytest.param("a: " + "x" * 64_000, 1, "longer than the limit", id="long"),
        pytest.param(LAUGHS, 1, "aliases written out", id="many aliases"),
        pytest.param(f"a: &x {'y' * 40_000}\nb: *x", 1, "aliases written out", id="long alias"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line(text, line, says):
    with pytest.raises(Refused, match=says) as refused:
        load_yaml(text, "f")
    assert refused.value.problems[-1].line == line


@given(st.text() | st.text("ab1:,-?[]{}&*!|>'\"#%\\ \n\t.", max_size=30))
def test_any_text_gives_a_document_or_a_refusal(text):
    with contextlib.suppress(Refused):
        assert isinstance(load_yaml(text, "f").data, dict)
