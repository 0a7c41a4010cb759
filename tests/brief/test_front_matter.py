import textwrap

import pytest

from labhand.brief import looks_like_brief, parse

KEYS = "kind: task\nbudget: {usd: 5}\n"
PROSE = "# Plot it\n\nLike so:\n\n```sh\n# not a title\nmake\n```\n\n---\n\nNote: thanks."
CLEAN = f"---\n{KEYS}---\n{PROSE}\n"
BELOW_TITLE = PROSE.removeprefix("# Plot it\n")

PASTED = {
    "byte-order mark": f"\ufeff{CLEAN}",
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank lines": f"\n  \n---\n\n{KEYS}\n---\n\n\n{PROSE}\n\n",
    "loose rules": f"----  \n{KEYS}... \n{PROSE}",
    "title above": f"# Plot it\n\n---\n{KEYS}---\n{BELOW_TITLE}",
    "title above a fence": f"# Plot it\n```yaml\n{KEYS}```\n{BELOW_TITLE}",
    "rules in a fence": f"```yaml\n---\n{KEYS}---\n```\n{PROSE}",
    "only a fence": f"~~~\n{KEYS}~~~\n{PROSE}",
    "all in a fence": f"````markdown\n{CLEAN}````\n",
    "indented keys": f"---\n{textwrap.indent(KEYS, '  ')}---\n{PROSE}",
    "capitals": CLEAN.replace("kind: task", "Kind: TASK").replace("usd", "USD"),
    "JSON": f'---\n{{"kind": "task", "budget": {{"usd": 5}}}}\n---\n{PROSE}',
}


@pytest.mark.parametrize("text", PASTED.values(), ids=PASTED)
def test_however_it_is_pasted_it_is_the_same_brief(text):
    reading = parse(text)
    assert reading.problems == []
    assert reading.brief == parse(CLEAN).brief
    assert (reading.brief.title, reading.brief.prose) == ("Plot it", PROSE)
    assert looks_like_brief(text)


def test_lines_count_from_the_top_of_the_file():
    [problem] = parse(f"<!--\nHint: fill this in\n-->\n# Title\n\n```yaml\n---\n{KEYS}slots: x\n---\n```").problems
    assert (problem.line, problem.key) == (10, "slots")


def test_a_rule_inside_a_command_does_not_end_the_front_matter():
    assert parse(f"---\n{KEYS}run: |\n  cat <<E\n  ---\n  E\n---\n").brief.run == "cat <<E\n---\nE"


@pytest.mark.parametrize(
    ("prose", "title"),
    [
        ("Text only.", ""),
        ("#\xa0Pasted", "Pasted"),
        ("```\n# code\n```\n## Use C# ##", "Use C#"),
        ("Plot it\n=======\n# Later", "Plot it"),
    ],
)
def test_the_title_is_the_first_heading(prose, title):
    assert parse(f"---\n{KEYS}---\n{prose}").brief.title == title


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (f"---\n{KEYS}", "never ends"),
        (f"---\n{KEYS}{PROSE}", "never ends"),
        (f"{KEYS}---\n{PROSE}", "no opening line"),
        (f"Please run this.\n\n{CLEAN}", "only a title"),
        ("---\nkind: task\nbudget: {usd: 5\n---\n", "not valid YAML"),
        ("---\nkind task\nbudget: {usd: 5}\n---\n", "expected lines of `key: value`"),
        ("---\nmetric: {name: a, goal: min}\n---\n", "kind: this key is missing"),
    ],
)
def test_a_broken_brief_is_recognised_and_explained(text, says):
    reading = parse(text)
    assert looks_like_brief(text)
    assert reading.brief is None
    assert says in str(reading.problems[0])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "It crashes.\n\n---\n\nbudget: none left, so please hurry\n\n---\n",
        "Budget: the chart shows the wrong total",
        "---\nname: Bug report\nlabels: bug\n---\nIt crashes.",
        "## My sweep\n```yaml\nmethod: bayes\nmetric: {name: loss, goal: minimize}\n```",
        "```yaml\napiVersion: tekton.dev/v1\nkind: Task\n```",
        "---\nkind: bug\n---",
    ],
)
def test_an_ordinary_issue_is_not_a_brief(text):
    assert not looks_like_brief(text)
    assert parse(text).problems


def test_an_oversized_brief_is_refused():
    [problem] = parse(CLEAN + "x" * 256_000).problems
    assert "limit of 256,000" in problem.message
