"""A brief's text into a Brief, with every problem in it."""

import re
from dataclasses import dataclass, field

from labhand.brief import writing
from labhand.brief.consistency import report_inconsistencies
from labhand.brief.defaults import fill_defaults
from labhand.brief.front_matter import FrontMatter, find_front_matter, first_heading
from labhand.brief.model import Brief, BudgetDefaults, Settings
from labhand.reading.document import Document
from labhand.reading.problems import Problem, Refused
from labhand.reading.validation import validate
from labhand.reading.yaml_text import load_yaml

MAX_BRIEF_CHARACTERS = 256_000


@dataclass(frozen=True)
class Reading:
    """While there are problems, `brief` is only what stands without the bad keys: fit to check, but not to run."""

    brief: Brief | None
    problems: list[Problem]
    _document: Document = field(repr=False)

    def problem(self, key: str, message: str) -> Problem:
        """A problem at a dotted key's line, or else at its nearest parent's. A list's items count from 0."""
        return self._document.problem(key, message)

    def given(self, key: str) -> bool:
        """Whether the researcher typed a value for this dotted key."""
        return self._document.given(key)

    @property
    def keys(self) -> str:
        """Those that were typed, as YAML."""
        return writing.keys(self._document.data)


def parse(text: str, source: str = "BRIEF.md", defaults: BudgetDefaults | None = None) -> Reading:
    try:
        front_matter = _front_matter(text, source)
        document = load_keys(front_matter.yaml, source, front_matter.first_line)
    except Refused as refused:
        return Reading(None, refused.problems, Document(source))
    return interpret(document, front_matter.prose, defaults)


def load_keys(yaml: str, source: str, first_line: int) -> Document:
    return load_yaml(yaml, source, first_line, names_under={"search.space", "grid", "test.arms"})


def interpret(document: Document, prose: str, defaults: BudgetDefaults | None) -> Reading:
    if "resources.disk" in document.lines:
        document.report("resources.disk", "labhand cannot limit a run's disk. Remove this key.")
    if document.given("title"):
        document.report("title", "the title is the first heading of the text. Write it there, as `# Title`.")
    brief = None
    if typed := validate(Settings, document, kind="optimize"):
        settings = fill_defaults(typed, defaults or BudgetDefaults())
        report_inconsistencies(settings, document)
        if not document.is_faulty("kind"):
            brief = Brief(**dict(settings), title=first_heading(prose), prose=prose)
    return Reading(brief, document.sorted_problems(), document)


def check_text(text: str, source: str) -> None:
    if len(text) > MAX_BRIEF_CHARACTERS:
        message = f"the brief is longer than the limit of {MAX_BRIEF_CHARACTERS:,} characters."
        raise Refused([Problem(source, 1, "", message)])
    if broken := re.search(r"[\0\ud800-\udfff]", text):
        line = text.count("\n", 0, broken.start()) + 1
        raise Refused([Problem(source, line, "", "this line is not plain text. Save the brief as UTF-8.")])


def _front_matter(text: str, source: str) -> FrontMatter:
    check_text(text, source)
    if (found := find_front_matter(text)) is None:
        message = "there is no front matter. Start with a line of ---, keys such as `kind: task`, and another ---."
        raise Refused([Problem(source, 1, "", message)])
    if found.fault:
        raise Refused([Problem(source, found.first_line, "", found.fault)])
    return found
