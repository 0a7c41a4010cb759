"""The skill that teaches a researcher's own coding agent to use labhand."""

import contextlib
import os
import re
import shutil
from importlib import metadata
from pathlib import Path

from labhand.reading.problems import Problem, Refused
from labhand.store import files

_STAMP = re.compile(r"<!-- Written by `labhand install`, version (\S+)\. ")


def install() -> dict[str, Path]:
    """The skill's file for each agent that is here. One that we did not write is never replaced."""
    from labhand.views.render import render

    found = {
        agent: file for agent, (program, home, file) in _agents().items() if shutil.which(program) or home.exists()
    }
    places = sorted(set(found.values()))
    if foreign := [file for file in places if file.exists() and not _version(file)]:
        raise Refused(Problem(str(file), None, "", "this skill is not labhand's. Move it away.") for file in foreign)
    for file in {*places, *_installed()}:
        files.replace(file, render("skill/SKILL.md", version=metadata.version("labhand")))
    return found


def outdated() -> str:
    """What to do if an agent has the skill of another version of labhand; else empty."""
    for file, version in _installed().items():
        if version != (ours := metadata.version("labhand")):
            return f"{file} is the skill of labhand {version}, and this is {ours}. Run `labhand install` to renew it."
    return ""


def _installed() -> dict[Path, str]:
    return {file: version for _, _, file in _agents().values() if (version := _version(file))}


def _version(file: Path) -> str | None:
    with contextlib.suppress(OSError):
        if stamp := _STAMP.search(file.read_text(errors="replace")):
            return stamp[1]
    return None


def _agents() -> dict[str, tuple[str, Path, Path]]:
    """Each one's program, its own folder, and where it looks for the skill."""

    def place(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / default)

    skill, claude = "skills/labhand/SKILL.md", place("CLAUDE_CONFIG_DIR", ".claude")
    shared = Path.home() / ".agents" / skill
    return {
        "Claude Code": ("claude", claude, claude / skill),
        "Codex": ("codex", place("CODEX_HOME", ".codex"), shared),
        "OpenCode": ("opencode", place("XDG_CONFIG_HOME", ".config") / "opencode", shared),
        "pi": ("pi", Path.home() / ".pi", shared),
    }
