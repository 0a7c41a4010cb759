"""How a job gets an entry: read-only, and a tool behind a launcher, so that it keeps an environment of its own."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from shlex import join, quote

from cluster_runner.environment import Environment, step, uv
from cluster_runner.environment.host import Host
from cluster_runner.environment.model import requirement
from cluster_runner.sandbox import Mount
from labhand.toolshed import fingerprints
from labhand.toolshed.shelf import Checked, Installation

MOST_STAMPED = 10_000  # files that each job looks at before it starts
OF_THE_PROJECT = (*uv.OF_ANOTHER_PYTHON, "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")


def launcher(place: Path, installation: Installation) -> tuple[Path, str]:
    """Its path and its text. It is named by its text, so that it never changes under a job."""
    variables = {name: value for name, value in installation.software.variables.items() if name != "LANG"}
    unset = "" if installation.software.image else f"unset {' '.join(OF_THE_PROJECT)}\n"
    text = f'#!/bin/sh\n{unset}{step.exported(variables)}\nexec "$@"\n'
    return place / f"bin-{hashlib.sha256(text.encode()).hexdigest()[:8]}" / f"with-{place.parent.name}", text


async def with_tool(host: Host, environment: Environment, place: Path, installation: Installation) -> Environment:
    programs, software = launcher(place, installation)[0].parent, installation.software
    mounts = (*environment.mounts, *await _still_there(host, software.mounts), Mount(programs))
    added = replace(environment, mounts=tuple(dict.fromkeys(mounts)), check=environment.check + software.check)
    if path := environment.variables.get("PATH"):
        return replace(added, variables=environment.variables | {"PATH": f"{path}:{programs}"})
    return replace(added, enter=f'{environment.enter}export PATH="$PATH":{quote(str(programs))}\n')  # an image's own


def unchanged(name: str, checked: Checked) -> str:
    """For `Environment.check`, so that no receipt names an identity that its job did not have."""
    path, why = checked.installation.path, f"{name} has changed since its check, or cannot be seen from this node."
    if checked.fingerprint and checked.fingerprint.files <= MOST_STAMPED:
        return requirement(fingerprints.is_unchanged(path, checked.fingerprint), why)
    return requirement(f"[ -e {quote(str(path))} ]", why)


async def _still_there(host: Host, mounts: Iterable[Mount]) -> list[Mount]:
    """Some are folders on the PATH of whoever installed it, which it may never have needed."""
    by_path = {str(mount.source): mount for mount in mounts}
    answer = await host.run(f"""for path in {join(by_path)}; do [ ! -e "$path" ] || printf '%s\\0' "$path"; done""")
    return [by_path[path] for path in answer.out.decode().split("\0") if path]
