"""The paths that agents may not change."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

ALWAYS = ("/.github", "/.gitmodules", "/briefs/*.md")  # a merged brief would start a campaign


def exactly(path: str) -> str:
    """The pattern that matches one path from the project's top."""
    return "/" + re.sub(r"[][*?\\]", r"\\\g<0>", path)


def protected(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    spec = GitIgnoreSpec.from_lines(patterns)
    return [path for path in paths if spec.match_file(path)]


def outermost(patterns: Iterable[str], files: Iterable[str]) -> list[str]:
    """The protected files, with a folder standing for all that is in it where the folder itself is protected."""
    spec = GitIgnoreSpec.from_lines(patterns)
    found = set()
    for file in spec.match_files(files):
        folders = reversed(PurePosixPath(file).parents[:-1])
        found.add(next((str(folder) for folder in folders if spec.match_file(f"{folder}/")), str(file)))
    return sorted(found)
