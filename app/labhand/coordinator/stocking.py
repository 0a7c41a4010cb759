"""The host for `labhand tools`: looks at entries on clusters, installs them and checks them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TypeVar

from cluster_runner.environment import EnvironmentUnavailable
from cluster_runner.environment.host import Host
from cluster_runner.site import THIS_MACHINE, Site
from labhand.coordinator.access import Access
from labhand.lab import Lab
from labhand.reading.problems import Problem, Refused
from labhand.reading.wording import listed, quoted
from labhand.toolshed import checking, installing, running, shelf
from labhand.toolshed.entry import Stocked
from labhand.toolshed.manifests import Tool
from labhand.toolshed.shelf import Standing

T = TypeVar("T")
# Has agents build a tool. It is told why the last build failed, and whether one that was never checked will do.
Build = Callable[[Site, Stocked, str, bool], Path]


def sites(lab: Lab, named: Sequence[str], otherwise: Sequence[str]) -> list[Site]:
    known = {THIS_MACHINE: Site(THIS_MACHINE, "workstation", shelf.home()), **lab.clusters}
    if unknown := [name for name in named if name not in known]:
        message = f"there is no cluster {quoted(unknown[0])}. Write {listed(map(quoted, known), 'or')}."
        raise Refused([Problem("--cluster", None, "", message)])
    return [known[name] for name in dict.fromkeys(named or otherwise or [THIS_MACHINE])]


def survey(clusters: Sequence[Site], entries: Sequence[Stocked]) -> dict[str, list[Standing] | OSError]:
    """Changes nothing. A cluster that is away has the reason in place of its entries' states."""

    async def look(site: Site) -> list[Standing] | OSError:
        try:
            return await _with_host(site, lambda host: asyncio.gather(*(shelf.standing(host, one) for one in entries)))
        except OSError as error:
            return error

    async def everywhere() -> list[list[Standing] | OSError]:
        return await asyncio.gather(*map(look, clusters))

    return dict(zip((site.name for site in clusters), asyncio.run(everywhere()), strict=True))


def check(site: Site, entry: Stocked) -> Standing:
    """Installs nothing."""

    async def work(host: Host) -> Standing:
        found = await shelf.standing(host, entry)
        if found.state == "not installed":
            return found
        if found.checked and not entry.manifest.existing(site.name):
            return await checking.check(host, entry, found.checked.installation)
        return await checking.check(host, entry, await installing.install(host, entry))  # which only looks at it

    return _on(site, work)


def install(site: Site, entry: Stocked, build: Build, again: bool) -> Standing:
    """Raises EnvironmentUnavailable. What is there already is only checked, unless it is to be made `again`."""
    found = _on(site, lambda host: shelf.standing(host, entry))
    if found.checked and not again:
        return check(site, entry)
    built = build(site, entry, _without_rules(found), not (again or found.why)) if needs_agents(site, entry) else None

    async def work(host: Host) -> Standing:
        making = installing.found_at(host, entry, built, True) if built else installing.install(host, entry, again)
        return await checking.check(host, entry, await making)

    return _on(site, work)


def _without_rules(found: Standing) -> str:
    """Agents who knew the right numbers could just print them."""
    if not (found.state == "failing" and found.checked and found.checked.numbers):
        return found.why
    numbers = ", ".join(f"{name} = {value:.6g}" for name, value in found.checked.numbers.items())
    return f"its check gave {numbers}, and the lab's rules for those numbers are not met."


def needs_agents(site: Site, entry: Stocked) -> bool:
    return isinstance(tool := entry.manifest, Tool) and bool((how := tool.install_on(site.name)) and how.task)


def demo(site: Site, entry: Stocked, ready: Standing) -> dict[str, bytes]:
    """The files that it wrote. Raises EnvironmentUnavailable."""
    tool = entry.manifest
    assert isinstance(tool, Tool) and ready.checked
    command, installed = tool.demo or tool.check.run, ready.checked.installation
    ran = _on(site, lambda host: running.run(host, entry, installed, command, tool.check.time))
    if ran.problem:
        raise EnvironmentUnavailable(f"The demo of {entry.name} {ran.problem}")
    return ran.files


def _on(site: Site, work: Callable[[Host], Awaitable[T]]) -> T:
    return asyncio.run(_with_host(site, work))


async def _with_host(site: Site, work: Callable[[Host], Awaitable[T]]) -> T:
    async with contextlib.aclosing(Access(site, Path())) as access:
        return await work(access.host)
