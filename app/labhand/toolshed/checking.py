"""The only way to become ready: a tool's numbers meet its rules, or a data set has its hash."""

import hashlib
import json
import math
from pathlib import Path
from shlex import quote

from cluster_runner.environment.host import Host
from labhand.reading import formulas
from labhand.toolshed import fingerprints, running, shelf, using
from labhand.toolshed.entry import MANIFEST, Stocked
from labhand.toolshed.manifests import Check, DataSet, Tool
from labhand.toolshed.shelf import Checked, Installation, Standing


async def check(host: Host, entry: Stocked, installation: Installation) -> Standing:
    """And notes on the cluster how it went."""
    place, keys = shelf.folder(host.site, entry), entry.manifest
    checked = Checked(installation=installation, asked=shelf.asked_of(entry))
    try:
        if isinstance(keys, Tool):
            checked = await _of_tool(host, entry, keys, place, checked)
        else:
            checked = await _of_data(host, entry, keys, place, checked)
    except fingerprints.Unreadable as error:
        checked = checked.model_copy(update={"problem": str(error)})
    await shelf.put(host, place / shelf.STATE, checked.model_dump_json())
    if isinstance(keys, Tool) and not checked.problem:
        await shelf.put(host, place / shelf.state_of(checked.identity), checked.model_dump_json())
    return Standing("failing" if checked.problem else "ready", checked.problem, checked)


async def _of_data(host: Host, entry: Stocked, keys: DataSet, place: Path, checked: Checked) -> Checked:
    path, problem = checked.installation.path, ""
    found = await fingerprints.take(host, path, fingerprints.WHOLE)
    if not keys.sha256:
        problem = f"it has no hash yet. If {path} is right, add to {entry.folder / MANIFEST}:\nsha256: {found.sha256}"
    elif keys.sha256 != found.sha256:
        problem = f"{path} has the hash {found.sha256}, and its entry says {keys.sha256}."
    elif outside := await link_out_of(host, path):
        problem = f"{outside} is a link that leads out of it, which no job could follow. Put the file in its place."
    else:
        await shelf.must(
            host, f"mkdir -p {quote(str(place))} && ln -sfnT {quote(str(path))} {quote(str(place / shelf.DATA))}"
        )
    return checked.model_copy(update={"identity": found.sha256, "fingerprint": found, "problem": problem})


async def link_out_of(host: Host, top: Path) -> str:
    """A job has the data at another path, so an absolute link leads nowhere."""
    is_inside = (
        """case $(readlink "$1") in /*) exit 1 ;; esac; case $(readlink -f "$1")/ in "$0"/*) ;; *) exit 1 ;; esac"""
    )
    script = f"""top=$(readlink -f {quote(str(top))})
        find "$top" -type l ! -exec sh -c {quote(is_inside)} "$top" {{}} \\; -print -quit"""
    return (await host.run(script)).out.decode(errors="replace").strip()


async def _of_tool(host: Host, entry: Stocked, keys: Tool, place: Path, checked: Checked) -> Checked:
    installation, software = checked.installation, checked.installation.software
    has_files = keys.identity and not software.image
    found = await fingerprints.take(host, installation.path, keys.identity) if has_files else None
    identity = hashlib.sha256(f"{software.identity} {found.sha256 if found else ''}".encode()).hexdigest()
    await shelf.put(host, *using.launcher(place, installation), mode=0o755)
    ran = await running.run(host, entry, installation, keys.check.run, keys.check.time)
    numbers = _numbers(ran.files.get(running.RESULTS, b""))
    problem = f"its check {ran.problem}" if ran.problem else "; ".join(_unmet(keys.check, numbers))
    return checked.model_copy(
        update={"identity": identity, "fingerprint": found, "problem": problem, "numbers": numbers}
    )


def _numbers(content: bytes) -> dict[str, float]:
    try:
        found = json.loads(content, parse_int=float)
    except (ValueError, RecursionError):
        return {}
    pairs = found.items() if isinstance(found, dict) else ()
    return {name: value for name, value in pairs if isinstance(value, float) and math.isfinite(value)}


def _unmet(check: Check, numbers: dict[str, float]) -> list[str]:
    unmet = []
    for text in check.expect:
        rule = formulas.rule(text)
        names = [name for _, name in rule.names]
        if missing := [name for name in names if name not in numbers]:
            unmet.append(f"its check wrote no finite {missing[0]} to $LABHAND_OUT/{running.RESULTS}")
            continue
        try:
            if not rule.holds({formulas.ONLY_RUN: numbers}):
                unmet.append(f"{text} does not hold, with {', '.join(f'{n} = {numbers[n]:.6g}' for n in names)}")
        except formulas.Undefined as undefined:
            unmet.append(str(undefined))
    return list(dict.fromkeys(unmet))
