"""An issue's body into a Brief, whether a brief was pasted or a form was filled in."""

import re

from labhand.brief.forms import MORE, PROSE, Answer, Form, find_form
from labhand.brief.front_matter import find_front_matter
from labhand.brief.model import BudgetDefaults
from labhand.brief.parsing import Reading, check_text, interpret, load_keys, parse
from labhand.reading.document import Document
from labhand.reading.problems import Refused

SOURCE = "issue"


def looks_like_brief(text: str) -> bool:
    """Whether an issue's body was meant as a brief, even a broken one."""
    found = find_front_matter(text)
    return (found is not None and found.distinctive) or find_form(text) is not None


def parse_issue(body: str, defaults: BudgetDefaults | None = None) -> Reading:
    form = find_form(body)
    if form is None:
        return parse(body, SOURCE, defaults)
    try:
        check_text(body, SOURCE)
        document = _document(form)
    except Refused as refused:
        return Reading(None, refused.problems, Document(SOURCE))
    return interpret(document, form.answers[PROSE].text, defaults)


def _document(form: Form) -> Document:
    """Only the YAML field is read as YAML. The other answers are put in beside its keys, as text."""
    more = form.answers.get(MORE, Answer("", 1))
    document = load_keys(more.text, SOURCE, more.line)
    if document.get("kind") not in (None, form.kind):
        document.report("kind", f"this form is for kind: {form.kind}. Remove this key, or use another form.")
    document.data["kind"] = form.kind
    for key, answer in reversed(form.answers.items()):
        if key not in (PROSE, MORE):
            _fill(document, key, answer)
    return document


def _fill(document: Document, key: str, answer: Answer) -> None:
    parent, _, name = key.rpartition(".")
    document.lines.setdefault(parent, answer.line)
    document.lines.setdefault(key, answer.line)
    text = re.sub(r"\A`([^`]+)`\Z", r"\1", answer.text.strip())  # typed as Markdown code
    if not text or (key == "metric.goal" and text == "None"):  # how an empty dropdown is rendered
        return
    if parent and not document.given(parent):
        document.data[parent] = {}
    section = document.get(parent)
    if document.given(key):
        document.report(key, f"the form also gives this, on line {answer.line}. Keep one of the two.")
    elif isinstance(section, dict):  # anything else is reported with the other keys
        section[name] = text
        document.lines[key] = answer.line
