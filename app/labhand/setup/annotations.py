"""`actions/check-brief`: the problems of a checkout's briefs, as a workflow's annotations.

Only the text is checked. What depends on the lab or the cluster is checked when the campaign starts.
"""

import sys
from pathlib import Path

from labhand import brief
from labhand.reading.problems import Problem, Refused
from labhand.reading.text import read_text

_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}


def annotation(problem: Problem) -> str:
    """Escaped, so that nothing in a brief can start a workflow command of its own."""
    file = problem.source.translate(str.maketrans(_IN_PROPERTY))
    message = ": ".join(filter(None, (problem.key, problem.message))).translate(str.maketrans(_IN_MESSAGE))
    return f"::error file={file},line={problem.line or 1},title=labhand::{message}"


def problems_of(path: Path) -> list[Problem]:
    if not path.resolve().is_relative_to(Path.cwd().resolve()):
        return [Problem(str(path), None, "", "this links to a file outside the repository. Commit the brief itself.")]
    try:
        text = read_text(path)
    except Refused as refused:
        return refused.problems
    is_prose = path.name in ("README.md", "PLAN.md") and not brief.looks_like_brief(text)
    return [] if is_prose else brief.parse(text, str(path)).problems


def main(patterns: str) -> int:
    lines = filter(None, (line.strip().lstrip("/") for line in patterns.splitlines()))
    paths = sorted({path for pattern in lines for path in Path().glob(pattern)})
    problems = [problem for path in paths for problem in problems_of(path)]
    for problem in problems:
        print(annotation(problem))
    print(f"Files checked: {len(paths)}. Problems: {len(problems)}.")
    return 2 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
