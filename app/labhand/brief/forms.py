"""Finding the answers in the body that GitHub renders from one of our issue forms."""

import re
from dataclasses import dataclass

PROSE, MORE = "prose", "more"

# For each kind, its form's labels in order, and the key that each fills.
_FORMS = {
    "optimize": {
        "What should be improved?": PROSE,
        "Metric": "metric.name",
        "Goal": "metric.goal",
        "Command": "run",
        "Budget in runs": "budget.runs",
        "Budget in GPU-hours": "budget.gpu_hours",
        "More settings": MORE,
    },
    "investigate": {
        "What do you want to know?": PROSE,
        "Test, fixed in advance": "test.rule",
        "Budget in runs": "budget.runs",
        "Budget in GPU-hours": "budget.gpu_hours",
        "More settings": MORE,
    },
    "falsify": {
        "What is the hypothesis?": PROSE,
        "Budget in runs": "budget.runs",
        "Budget in GPU-hours": "budget.gpu_hours",
        "More settings": MORE,
    },
    "task": {
        "What should be done?": PROSE,
        "Command that must pass": "checks",
        "Budget in dollars": "budget.usd",
        "More settings": MORE,
    },
}
_EMPTY = "_No response_"
_TITLE = re.compile(r"##? ")
_FENCE = re.compile(r"(`{3,}|~{3,})\w*\s*")


@dataclass(frozen=True)
class Answer:
    text: str
    line: int


@dataclass(frozen=True)
class Form:
    kind: str
    answers: dict[str, Answer]  # by key; a field that was edited out of the issue has none


def find_form(body: str) -> Form | None:
    lines = re.split(r"\r\n|\r|\n", body.removeprefix("\ufeff"))
    first = next((index for index, line in enumerate(lines) if line.strip() and not _TITLE.match(line)), 0)
    for kind, fields in _FORMS.items():
        opening, *labels = fields
        if not _is_label(lines[first], opening):
            continue
        # From the end, since the prose comes first and may hold any heading, or a fence that never closes.
        answers, end = {}, len(lines)
        for label in reversed(labels):
            if (start := _heading(lines[:end], label)) is not None:
                answers[fields[label]] = _answer(lines, start + 1, end, unfence=True)
                end = start
        if answers:
            prose, title = _answer(lines, first + 1, end, unfence=False), "\n".join(lines[:first]).strip()
            return Form(kind, answers | {PROSE: Answer(f"{title}\n\n{prose.text}", first) if title else prose})
    return None


def _is_label(line: str, label: str) -> bool:
    return line.startswith("###") and line.lower().split() == ["###", *label.lower().split()]


def _heading(lines: list[str], label: str) -> int | None:
    """The last heading with this label, but not a YAML comment in the fence that ends the body, if there is another."""
    found = [index for index, line in enumerate(lines) if _is_label(line, label)]
    fences = [index for index, line in enumerate(lines) if _FENCE.fullmatch(line)]
    if len(fences) > 1 and not "".join(lines[fences[-1] + 1 :]).strip():
        found = [index for index in found if index < fences[-2]] or found
    return found[-1] if found else None


def _answer(lines: list[str], start: int, end: int, unfence: bool) -> Answer:
    filled = [index for index in range(start, end) if lines[index].strip()]
    if unfence and len(filled) > 1 and _FENCE.fullmatch(lines[filled[0]]) and _FENCE.fullmatch(lines[filled[-1]]):
        filled = filled[1:-1]
    if not filled:
        return Answer("", start)
    text = "\n".join(lines[filled[0] : filled[-1] + 1]).rstrip()
    return Answer("" if text == _EMPTY else text, filled[0] + 1)
