"""Runs a tool's check or demo on the host, with what a job would see of the tool and no network."""

import io
import os
import secrets
import tarfile
from dataclasses import dataclass
from pathlib import PurePosixPath
from shlex import join, quote

from cluster_runner.environment import Environment, EnvironmentUnavailable, step
from cluster_runner.environment.host import Host
from cluster_runner.files import deletion
from cluster_runner.script import BASH_OR_SH
from labhand.reading.quantities import format_duration
from labhand.toolshed import shelf, using
from labhand.toolshed.entry import Stocked
from labhand.toolshed.shelf import Installation

RESULTS = "results.json"
MOST_BYTES = 50 << 20
TIMED_OUT = (124, 137)
THREADS = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "2")  # a login node is shared


@dataclass(frozen=True)
class Ran:
    problem: str
    files: dict[str, bytes]  # that it wrote to $LABHAND_OUT


async def run(host: Host, entry: Stocked, installation: Installation, command: str, seconds: float) -> Ran:
    site, place, image = host.site, shelf.folder(host.site, entry), installation.software.image
    if installation.by_agents and not (await host.facts()).system and site.sandbox != "none":
        raise EnvironmentUnavailable(f"Agents built {entry.name}, and no sandbox works on {site.name} to run it in.")
    bare = Environment({} if image else {"PATH": os.defpath}, (), image)
    environment = await using.with_tool(host, bare, place, installation)
    scratch = place / f"scratch-{secrets.token_hex(4)}"
    out, inside = scratch / "out", join([f"with-{entry.name}", "/bin/sh", "-c", BASH_OR_SH, command])
    variables = THREADS | {"LABHAND_OUT": str(out)}
    lines = await step.Step(environment.enter + inside, environment, scratch, out, variables, network=False).lines(host)
    script = f"""{step.scratch_folders(scratch)} {quote(str(out))} || exit
        tar -xmozf - -C {quote(str(scratch / "tree"))} || exit
        status=$({{ {{ printf %s {quote(lines)} | timeout -k 5 {seconds:g} /bin/sh 2>&1 3>&-; echo $? >&3; }} |
            tail -c 65536 >&2; }} 3>&1)
        (cd {quote(str(out))} && find . -type f -print0 | tar -cf - --null -T - | head -c {MOST_BYTES})
        {deletion(quote(str(scratch)))}; exit ${{status:-1}}"""
    answer = await host.run(script, entry.pack())
    if answer.status:
        ending = (
            f"took over {format_duration(seconds)}"
            if answer.status in TIMED_OUT
            else f"exited with status {answer.status}"
        )
        return Ran(f"{ending}.\n{step.log_end(answer.err, ())}".strip(), {})
    if len(answer.out) >= MOST_BYTES:
        return Ran(f"wrote over {MOST_BYTES >> 20} MB to $LABHAND_OUT.", {})
    return Ran("", _unpacked(answer.out))


def _unpacked(archive: bytes) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        named = ((PurePosixPath(member.name), tar.extractfile(member)) for member in tar if member.isfile())
        return {str(path): file.read() for path, file in named if file and not path.root and ".." not in path.parts}
