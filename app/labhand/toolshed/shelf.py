"""What a cluster keeps of an entry, and the state that follows from it.

    ROOT/toolshed/NAME/RECIPE/state.json   what was installed, and how its last check went
                              state-ID.json  the same for each build that was ready, for campaigns that use it
                              bin-HASH/    a tool's launcher
                              data         a link to a data set

RECIPE is a hash of how it is installed there, so a new version never replaces what a campaign is using.
"""

import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Literal

import platformdirs
from pydantic import Field, ValidationError

from cluster_runner.environment import Environment
from cluster_runner.environment.host import Host
from cluster_runner.site import THIS_MACHINE, Site
from labhand.record.values import Value
from labhand.toolshed import fingerprints
from labhand.toolshed.entry import Stocked
from labhand.toolshed.fingerprints import Fingerprint
from labhand.toolshed.manifests import DataSet, Tool

State = Literal["not installed", "detected", "ready", "failing"]

STATE, DATA = "state.json", "data"


class Installation(Value):
    path: Path
    software: Environment = Environment({}, ())  # what a tool's commands run in
    by_agents: bool = False


class Checked(Value):
    installation: Installation
    asked: str  # a hash of what the manifest asked of it
    identity: str = ""
    fingerprint: Fingerprint | None = None
    problem: str = ""
    numbers: dict[str, float] = Field(default_factory=dict)


@dataclass(frozen=True)
class Standing:
    state: State
    why: str = ""  # it is not ready
    checked: Checked | None = None  # if what was installed is still there


def state_of(identity: str) -> str:
    return f"state-{identity[:16]}.json"


def home() -> Path:
    """This machine's root for entries, since its campaigns each have a root of their own."""
    return platformdirs.user_data_path("labhand")


def folder(site: Site, entry: Stocked) -> Path:
    root = home() if site.name == THIS_MACHINE else site.root.absolute()
    return root / "toolshed" / entry.name / recipe(entry, site.name)


def recipe(entry: Stocked, cluster: str) -> str:
    keys, how = entry.manifest, list[object]()
    if isinstance(keys, Tool):
        how += [keys.modules_on(cluster), keys.needs]
        if install := keys.install_on(cluster):
            how += [install.model_dump_json(exclude={"budget", "resources"}), install.script and entry.digest]
    elif not keys.existing(cluster):
        how += [keys.fetch, keys.prepare, entry.digest]
    return _short_hash(keys.version, keys.existing(cluster), how)


def asked_of(entry: Stocked) -> str:
    keys = entry.manifest
    if isinstance(keys, DataSet):
        return _short_hash(keys.sha256)
    return _short_hash(keys.check.run, keys.check.expect, keys.identity, entry.digest)


async def standing(host: Host, entry: Stocked) -> Standing:
    found = await standing_in(host, folder(host.site, entry))
    if found.checked and found.checked.asked != asked_of(entry):
        return Standing("detected", "its entry has changed since its check", found.checked)
    if not found.checked and (path := entry.manifest.existing(host.site.name)):
        is_there = not (await host.run(f"[ -e {quote(path)} ]")).status
        return (
            Standing("detected", "it has not been checked")
            if is_there
            else Standing(found.state, f"there is no {path}")
        )
    return found


async def standing_in(host: Host, place: Path, state: str = STATE) -> Standing:
    """Whatever its entry says by now."""
    try:
        checked = Checked.model_validate_json((await host.run(f"cat {quote(str(place / state))}")).out)
    except ValidationError:
        return Standing("not installed")
    installed = checked.installation
    look = f"[ -e {quote(str(installed.path))} ] || exit\n{installed.software.check}"
    if (await host.run(look)).status:
        return Standing("not installed", f"{installed.path} is gone, or has changed")
    if checked.fingerprint and (await host.run(fingerprints.is_unchanged(installed.path, checked.fingerprint))).status:
        return Standing("detected", "its files have changed since its check", checked)
    return Standing("failing" if checked.problem else "ready", checked.problem, checked)


async def put(host: Host, path: Path, content: str, mode: int = 0o644) -> None:
    """No reader sees half of it."""
    draft, data = quote(f"{path}.{secrets.token_hex(4)}") + ".$$", content.encode()
    await must(
        host,
        f"""mkdir -p {quote(str(path.parent))} && cat >{draft} && [ $(wc -c <{draft}) -eq {len(data)} ] &&
        chmod {mode:o} {draft} && mv -f {draft} {quote(str(path))}""",
        data,
    )


async def must(host: Host, script: str, data: bytes = b"") -> None:
    if (answer := await host.run(script, data)).status:
        raise OSError(f"on {host.site.name}: {answer.err.strip()[-500:] or f'exit status {answer.status}'}")


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
