import os

import pytest

from labhand import brief, lab
from labhand.reading import formulas
from labhand.reading.problems import Refused
from labhand.reading.text import read_text
from labhand.search.config_file import BadConfig, edit
from tests import toy

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(14))
PAST_A_LIMIT = {
    "long": ("notes: " + "x" * 64_000, "limit of 64,000 characters"),
    "deep": ("a:\n" + "- " * 30_000, "limit of 20 levels"),
    "aliases": (LAUGHS, "limited to 5,000 values"),
    "long aliases": (f"a: &a {'x' * 30_000}\nb: [{'*a, ' * 1000}]", "and 64,000 characters"),
    "its own alias": ("a: &a [*a]", "reads as a YAML alias"),
    "key": ("k" * 201 + ": 1", "1 to 200 characters"),
}


@pytest.mark.slow
def test_the_caps_bite(capped):
    with pytest.raises(MemoryError), capped(megabytes=50):
        bytearray(100 << 20)
    with pytest.raises(pytest.fail.Exception, match="CPU time"), capped(seconds=0):
        while True:
            pass


@pytest.mark.parametrize(("yaml", "says"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_yaml_past_a_limit_is_refused_in_a_brief_and_in_a_lab(capped, tmp_path, yaml, says):
    toy.write(tmp_path, {"lab.yaml": yaml})
    with capped():
        assert says in str(brief.parse(f"---\n{yaml}\n---\n").problems[-1])
        with pytest.raises(Refused, match=says):
            lab.load(tmp_path)


def test_a_huge_file_or_a_device_is_refused_unread(capped, tmp_path):
    (huge := tmp_path / "BRIEF.md").touch()
    os.truncate(huge, 8 << 30)
    (device := tmp_path / "device.md").symlink_to("/dev/zero")
    for path, says in ((huge, "limit of 1 MB"), (device, "not a regular file")):
        with capped(), pytest.raises(Refused, match=says):
            read_text(path)


def test_a_long_brief_is_refused(capped):
    with capped():
        [problem] = brief.parse(toy.brief(toy.TASK, "x" * 256_000)).problems
    assert "limit of 256,000 characters" in problem.message


@pytest.mark.slow
@pytest.mark.parametrize("piece", [" ", "\n", "-", "# ", "<!--", "---\na:\n", "```\n", "### Metric\n", "a b"])
@pytest.mark.parametrize("start", ["", "---\nkind: task\n---\n# ", "### What should be improved?\n"])
def test_the_longest_issue_is_read_whatever_it_repeats(capped, start, piece):
    body = (start + piece * 65_536)[:65_535] + "x"
    with capped():
        assert brief.parse_issue(body).problems
        assert brief.looks_like_brief(body) == (start.startswith("---") or bool(start and "Metric" in piece))


@pytest.mark.parametrize(
    ("formula", "says"), [("a+" * 200 + "a", "at most 400 characters"), ("-" * 300 + "a", "nested too deeply")]
)
def test_a_formula_past_a_limit_is_refused(capped, formula, says):
    with capped(), pytest.raises(ValueError, match=says):
        formulas.number(formula)


def test_a_formula_cannot_make_a_huge_number(capped):
    with capped(), pytest.raises(formulas.Undefined):
        formulas.number("a * 9 ** 9 ** 9 ** 9").value({"run": {"a": 1.0}})


def test_a_searched_file_past_a_limit_is_refused_and_its_aliases_are_not_written_out(capped):
    for content, says in ((b"x: 1\n" + b"#" * 256_000, "limit of 256,000 bytes"), (b"- " * 2000, "nested too deeply")):
        with capped(), pytest.raises(BadConfig, match=says):
            edit(content, {"x": 2}, is_json=False)
    with capped():
        assert edit(f"{LAUGHS}x: 1".encode(), {"x": 2}, is_json=False) == f"{LAUGHS}x: 2".encode()
