"""What agents may look at on a cluster: the brief's data and the campaign's artifacts, and nothing they link to."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from labhand.agents.excerpts import Listing
from labhand.agents.turn import Refusal
from labhand.coordinator import storage
from labhand.coordinator.access import Access
from labhand.coordinator.storage import line
from labhand.coordinator.workplace import Workplace

ARTIFACTS = "$LABHAND_ARTIFACTS"
WALK_SECONDS, WALK_BYTES, WALK_MEMORY_KB = 20, 1 << 20, 1 << 20  # for one listing or search
LINE_BYTES = 4000
MOST_NAMED = 30


@dataclass(frozen=True)
class Found:
    access: Access
    path: Path  # with no link in it
    is_folder: bool
    held_out: tuple[Path, ...]

    async def entries(self, pattern: str) -> Listing:
        """Its own, or with a pattern those at any depth."""
        glob = pattern.replace("**/", "*")
        test = ("-path", f"./{glob}") if "/" in glob else ("-name", glob) if glob else ("-maxdepth", "1")
        find = line("stdbuf", "-o0", "find", ".", "-mindepth", "1", *test, "-printf", r"%P\0%y%s\n")
        rows, complete = await self._walk(self.path, find, worst_status=0)
        marks = {"d": "/", "l": " (a link)"}
        lines = [
            name + (f" {about[1:]}" if about[0] == "f" else marks.get(about[0], " (not a file)"))
            for name, about in rows
        ]
        return Listing(sorted(lines), complete)

    async def matches(self, text: str) -> Listing:
        folder, name = (self.path, ".") if self.is_folder else (self.path.parent, f"./{self.path.name}")
        grep = line("grep", "-rIFHnbZ", "--devices=skip", "--line-buffered", "-e", text, name)
        rows, complete = await self._walk(folder, grep, worst_status=1)
        return Listing([f"{name.removeprefix('./')}:{match}" for name, match in rows], complete)

    async def _walk(self, folder: Path, command: str, worst_status: int) -> tuple[list[tuple[str, str]], bool]:
        """The command follows no link, and prints lines of a name, a NUL and more. Also says whether it finished."""
        script = f"""{line("cd", folder)} || exit; export LC_ALL=C; ulimit -v {WALK_MEMORY_KB} 2>/dev/null
            {{ timeout {WALK_SECONDS} {command}; printf '\\n\\0%s\\n' $?; }} 2>/dev/null |
            cut -b -{LINE_BYTES} | head -c {WALK_BYTES}"""
        rows = re.findall(r"([^\0]*)\0([^\n]+)\n", await storage.ask(self.access, script))
        status = int(rows.pop()[1]) if rows and rows[-1][0] == "\n" else None
        shown = [row for row in rows if not any(map((folder / row[0]).is_relative_to, self.held_out))]
        return shown, status is not None and status <= worst_status


def roots(place: Workplace) -> dict[str, tuple[Access, Path]]:
    """By the names that jobs know them by."""
    data, artifacts = place.campaign.brief.data, place.campaign.artifacts.values()
    mounts = place.inputs(data, place.home)
    found = {posixpath.normpath(name): (place.home, one.source) for name, one in zip(data, mounts, strict=True)}
    return found | {f"{ARTIFACTS}/{one.name}": (place.clusters[one.cluster], Path(one.path)) for one in artifacts}


async def find(place: Workplace, typed: str) -> Found:
    declared = roots(place)
    access, asked = _within(declared, typed)
    allowed = [path for its_access, path in declared.values() if its_access is access]
    held_out = [mount.source for mount in place.inputs(place.campaign.brief.held_out, access)]
    script = f"""{line("test", "-d", asked)} && printf folder || {{ {line("test", "-e", asked)} && printf other; }}
        for path in {line(asked, *allowed, *held_out)}; do printf '\\0'; readlink -mn "$path" || exit; done"""
    kind, *answers = (await storage.ask(access, script)).split("\0")
    real, *others = map(Path, answers)
    allowed, held_out = others[: len(allowed)], others[len(allowed) :]
    if not any(map(real.is_relative_to, allowed)) or any(map(real.is_relative_to, held_out)):
        raise _outside(declared, typed)
    if not kind:
        raise Refusal(f"There is no {typed[:200]!r} on {access.site.name}. Use list_data on the folder above it.")
    return Found(access, real, kind == "folder", tuple(held_out))


def _within(declared: dict[str, tuple[Access, Path]], typed: str) -> tuple[Access, Path]:
    path = Path(os.path.normpath(typed.strip()))
    for spelling in (path, ARTIFACTS / path) if typed.isprintable() and len(typed) < LINE_BYTES else ():
        for name, (access, root) in declared.items():
            for start in (name, root):
                if spelling.is_relative_to(start) and ".." not in (rest := spelling.relative_to(start)).parts:
                    return access, root / rest
    raise _outside(declared, typed)


def _outside(declared: dict[str, tuple[Access, Path]], typed: str) -> Refusal:
    names = ", ".join(list(declared)[:MOST_NAMED]) or "nothing"
    return Refusal(f"{typed[:200]!r} is not in the declared data, or leads out of it. Give a path under: {names}.")
