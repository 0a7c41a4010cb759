"""What a campaign's clusters are asked before it begins."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from pathlib import Path

from cluster_runner.capacity import Stock
from cluster_runner.ssh.remote import Remote
from labhand.coordinator import artifacts, environments, inheritance, supplies
from labhand.coordinator.access import Access
from labhand.coordinator.intake import Intake
from labhand.coordinator.siting import Facts, outside_data_roots
from labhand.coordinator.storage import line
from labhand.reading.problems import Refused
from labhand.reading.wording import listed
from labhand.record.values import Artifact

Objection = tuple[str, str]


async def survey(intake: Intake, clusters: Mapping[str, Access]) -> Intake:
    """Raises Refused, or OSError if a cluster that is needed cannot be reached. A pool's others may be away."""
    members = [clusters[site.name] for site in intake.sites]
    found, stock = list[Objection](), dict[str, list[Stock]]()

    async def look_at(access: Access) -> list[Objection]:
        objections = [objection async for objection in _objections(intake, access)]
        if access.remote and access.site.kind == "workstation" and not objections:
            stock[access.site.name] = await access.cluster.capacity()
        return objections

    answers = await asyncio.gather(*map(look_at, members), return_exceptions=True)
    present = [access for access, answer in zip(members, answers, strict=True) if isinstance(answer, list)]
    for access, answer in zip(members, answers, strict=True):
        if isinstance(answer, list):
            found += answer
        elif not (isinstance(answer, ConnectionError) and present) or _is_needed(intake, access):
            raise answer
    named = [await _artifact(intake, present, wanted) for wanted in intake.brief.artifacts]
    found += [("artifacts", one) for one in named if isinstance(one, str)]
    used = tuple(one for one in named if isinstance(one, Artifact))
    if intake.parent and intake.brief.inherit and not found:
        try:
            used += tuple(
                await inheritance.gather(intake.parent, intake.brief.inherit, intake.origin.project, members[0])
            )
        except ValueError as error:
            found.append(("inherit", str(error)))
    if len({one.name for one in used}) < len(used):
        found.append(("inherit", "this names an artifact that is also under artifacts. Keep one of the two."))
    if len({one.cluster for one in used}) > 1:
        found.append(("artifacts", "these lie on different clusters, so no run could read them all."))
    pinned, lacking = await supplies.pinned(intake, present)
    found += lacking
    surveyed = replace(intake, facts=Facts(stock, used, pinned))
    if found := found or await asyncio.to_thread(lambda: list(surveyed.siting.objections())):
        raise Refused([intake.reading.problem(*objection) for objection in found])
    return surveyed


def _is_needed(intake: Intake, access: Access) -> bool:
    """The first keeps an issue's journal, and paths and tools must be checked on all."""
    keeps_journal = intake.origin.issue is not None and access.site.name == intake.sites[0].name
    return keeps_journal or bool(intake.brief.inputs or intake.named.entries)


def from_a_terminal(intake: Intake) -> Intake:
    async def ask() -> Intake:
        async with contextlib.AsyncExitStack() as stack:
            opened = (contextlib.aclosing(Access(site, Path())) for site in intake.sites)
            members = [await stack.enter_async_context(access) for access in opened]
            return await survey(intake, {access.site.name: access for access in members})

    return asyncio.run(ask())


async def _artifact(intake: Intake, clusters: list[Access], wanted: str) -> Artifact | str:
    """Or why there is none."""
    versions = list[Artifact]()
    for access in clusters:
        meant, known = await artifacts.find(access, intake.origin.project, wanted)
        if meant:
            return meant
        versions += known
    if not versions:
        return f'no run of this project has published "{wanted}". Publish it first, as with `labhand run --publish`.'
    names = [f"{one.name}@{one.sha256[:12]}" for one in versions]
    return f'"{wanted}" names no version. Write {listed(names, "or")}.'


async def _objections(intake: Intake, access: Access) -> AsyncIterator[Objection]:
    site = access.site
    if access.remote:
        async for objection in _over_ssh(intake, access.remote):
            yield objection
    if intake.brief.uses_model and site.sandbox != "none" and not await environments.containment(access):
        way_out = f"Ask for one, or have an admin allow it with `sandbox: none` in clusters/{site.name}.yaml."
        yield "crew", f"agents' code needs bubblewrap or Apptainer, and neither works on {site.name}. {way_out}"


async def _over_ssh(intake: Intake, remote: Remote) -> AsyncIterator[Objection]:
    site, account = remote.site, await remote.account()
    if account.missing:
        yield "cluster", f"a login shell on {site.ssh} finds no {listed(account.missing, 'or')}. Add it to PATH there."
    if (
        await remote.link.ask(f"umask 077; {line('mkdir', '-p', site.root)} && {line('test', '-w', site.root)}")
    ).status:
        yield "cluster", f"{site.root} cannot be written on {site.ssh}. Correct `root` in clusters/{site.name}.yaml."
    real = await remote.real_paths([site.root, *site.data_roots, *(Path(path) for _, path in intake.paths)])
    data = [place for key, path in intake.paths if key == "data" and (place := real[Path(path)])]
    roots = [real[root] or root for root in site.data_roots]
    for key, path in intake.paths:
        place = real[Path(path)]
        if intake.origin.issue is not None and not any(map((place or Path(path)).is_relative_to, roots)):
            yield key, outside_data_roots(path, site)
        elif not place:
            yield key, f'"{path}" does not exist on {site.name}, or cannot be read. Give its path there.'
        elif any(private.is_relative_to(place) for private in (real[site.root] or site.root, account.home)):
            yield key, f"\"{path}\" holds your home folder or labhand's own files. Name the data's own folder."
        elif key == "held_out" and any(map(place.is_relative_to, data)):
            yield key, f'"{path}" lies inside data, which every job can read. Move it out.'
