"""What a terminal asks of a cluster over SSH before a campaign begins, and after a validation."""

import asyncio
import contextlib
import shlex
from collections.abc import AsyncIterator
from pathlib import Path

from cluster_runner.site import Site
from cluster_runner.ssh.remote import Remote
from labhand.coordinator.intake import Intake
from labhand.reading.problems import Problem
from labhand.reading.wording import listed


def problems(intake: Intake, with_agents: bool) -> list[Problem]:
    """Those that only the cluster can show. Raises ConnectionError if it cannot be reached."""

    async def ask(site: Site) -> list[Problem]:
        async with contextlib.aclosing(Remote(site, Path())) as remote:
            return [intake.reading.problem(*one) async for one in _objections(intake, remote, with_agents)]

    return asyncio.run(ask(intake.site)) if intake.site and intake.site.ssh else []


async def delete(site: Site, folder: Path) -> None:
    async with contextlib.aclosing(Remote(site, Path())) as remote:
        remote.discard([folder])


async def _objections(intake: Intake, remote: Remote, with_agents: bool) -> AsyncIterator[tuple[str, str]]:
    brief, site, account = intake.brief, remote.site, await remote.account()
    if account.missing:
        yield "cluster", f"a login shell on {site.ssh} finds no {listed(account.missing, 'or')}. Add it to PATH there."
    if with_agents and not account.sandboxes:
        yield "crew", f"agents' code runs only in bubblewrap, which does not work on {site.ssh}. Ask the site for it."
    root = shlex.quote(str(site.root))
    if (await remote.link.ask(f"umask 077; mkdir -p {root} && [ -w {root} ]")).status:
        yield "cluster", f"{site.root} cannot be written on {site.ssh}. Correct `root` in clusters/{site.name}.yaml."
    real = await remote.real_paths([site.root, *map(Path, brief.data + brief.held_out)])
    data = [place for path in brief.data if (place := real[Path(path)])]
    for key, paths in (("data", brief.data), ("held_out", brief.held_out)):
        for path in paths:
            if not (place := real[Path(path)]):
                yield key, f'"{path}" does not exist on {site.name}, or cannot be read. Give its path there.'
            elif any(private.is_relative_to(place) for private in (real[site.root] or site.root, account.home)):
                yield key, f"\"{path}\" holds your home folder or labhand's own files. Name the data's own folder."
            elif key == "held_out" and any(map(place.is_relative_to, data)):
                yield key, f'"{path}" lies inside data, which every job can read. Move it out.'
