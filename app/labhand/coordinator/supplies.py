"""A campaign's tools and data sets from the toolshed: pinned when it begins, and held to that in every job."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from cluster_runner.environment import Environment, EnvironmentUnavailable
from cluster_runner.site import THIS_MACHINE
from labhand.coordinator import storage
from labhand.coordinator.access import Access
from labhand.coordinator.storage import line
from labhand.record.state import Campaign
from labhand.record.toolshed import Copy, Supply, split
from labhand.record.values import Used
from labhand.toolshed import checking, shelf, using
from labhand.toolshed.shelf import Standing

if TYPE_CHECKING:
    from labhand.coordinator.intake import Intake

Objection = tuple[str, str]


async def pinned(intake: "Intake", clusters: Sequence[Access]) -> tuple[tuple[Supply, ...], list[Objection]]:
    """Each must be ready on every cluster that runs may go to."""
    named, supplies, objections = intake.named, list[Supply](), list[Objection]()
    software: dict[str, list[Path]] = {access.site.name: [] for access in clusters}
    for name, entry in named.entries.items():
        copies, key = dict[str, Copy](), named.keys[name]
        standings = await asyncio.gather(*(shelf.standing(access.host, entry) for access in clusters))
        for access, found in zip(clusters, standings, strict=True):
            if found.state != "ready" or not found.checked:
                objections.append((key, _not_ready(name, access.site.name, found)))
                continue
            own, folder = found.checked.installation.software, shelf.folder(access.site, entry)
            copies[access.site.name] = Copy(
                folder=str(folder), identity=found.checked.identity, image=str(own.image or "")
            )
            software[access.site.name] += [mount.source for mount in own.mounts]
        kind, guide = entry.manifest.kind, "" if key == "held_out" else entry.guide
        supplies.append(Supply(name=name, kind=kind, version=entry.manifest.version, guide=guide, copies=copies))
    for access in clusters if supplies and not objections else ():
        objections += await _misplaced(intake, supplies, access, software[access.site.name])
    return tuple(supplies), objections


def _not_ready(name: str, cluster: str, found: Standing) -> str:
    why = found.why.partition("\n")[0].rstrip(".:")
    command = f"labhand tools install {name}" + f" --cluster {cluster}" * (cluster != THIS_MACHINE)
    return f"{name} is {found.state} on {cluster}{f' ({why})' if why else ''}. Have `{command}` run, until it is ready."


async def _misplaced(intake: "Intake", supplies: list[Supply], access: Access, software: list[Path]) -> list[Objection]:
    inputs, cluster = intake.brief.inputs, access.site.name
    paths = [location(supplies, intake.origin.project, typed, cluster) for _, typed in inputs]
    script = (
        f"""for path in {line(*paths, *software)}; do [ ! -e "$path" ] || readlink -fn "$path"; printf '\\0'; done"""
    )
    real = (await storage.ask(access, script)).split("\0")
    keys = [*(key for key, _ in inputs), *("tools" for _ in software)]
    seen_by_jobs = [Path(place) for key, place in zip(keys, real, strict=False) if place and key != "held_out"]
    found = []
    for (key, typed), place in zip(inputs, real, strict=False):
        if not place and intake.named.covers(typed):
            found.append((key, f'the data set has no "{typed}" on {cluster}. Correct the path.'))
        elif key == "held_out" and any(map(Path(place).is_relative_to, seen_by_jobs)):
            found.append((key, f'"{typed}" lies inside data or a tool, which every job can read. Move it out.'))
        elif (
            intake.named.covers(typed)
            and split(typed)[1]
            and (link := await checking.link_out_of(access.host, Path(place)))
        ):
            found.append(
                (key, f'{link} is a link that leads out of "{typed}", which no job could follow. Name more of it.')
            )
    return found


def data_set(supplies: Sequence[Supply], typed: str) -> Supply | None:
    return next((one for one in supplies if one.kind == "data" and one.name == split(typed)[0]), None)


def location(supplies: Sequence[Supply], project: str, typed: str, cluster: str) -> Path:
    """Of a path under `data` or `held_out`."""
    if supply := data_set(supplies, typed):
        return Path(supply.copies[cluster].folder, shelf.DATA, split(typed)[1])
    return Path(project, Path(typed).expanduser())


def links(campaign: Campaign, inputs: Sequence[str], cluster: str) -> Iterator[str]:
    """Shell lines that give data sets their names in the working folder, whatever a commit has put there."""
    opened = campaign.opened
    named = [typed for typed in inputs if data_set(opened.supplies, typed)]
    yield from (line("rm", "-rf", "--", name) for name in sorted({split(typed)[0] for typed in named}))
    for typed in named:
        link, target = PurePosixPath(typed), location(opened.supplies, "", typed, cluster)
        yield f"{line('mkdir', '-p', str(link.parent))}; {line('ln', '-s', target, str(link))}"


def image(campaign: Campaign, cluster: str) -> str | None:
    """A tool that is a container is the jobs' whole environment."""
    return next(filter(None, (one.copies[cluster].image for one in campaign.opened.supplies)), None)


async def added_to(environment: Environment, campaign: Campaign, access: Access) -> Environment:
    """Raises EnvironmentUnavailable unless each is still what the campaign began with."""
    cluster = access.site.name
    for supply in campaign.opened.supplies:
        copy = supply.copies[cluster]
        found = await shelf.standing_in(access.host, Path(copy.folder))
        if supply.kind == "tool" and not (
            found.checked and found.checked.identity == copy.identity
        ):  # built again since
            earlier = await shelf.standing_in(access.host, Path(copy.folder), shelf.state_of(copy.identity))
            found = earlier if earlier.state == "ready" else found
        if found.state != "ready" or not found.checked:
            raise EnvironmentUnavailable(_not_ready(supply.name, cluster, found))
        if found.checked.identity != copy.identity:
            why = (
                f"{supply.name} on {cluster} is no longer what this campaign began with, so its runs would not compare."
            )
            raise EnvironmentUnavailable(f"{why} Put the old one back and check it, or start a new campaign.")
        if supply.kind == "tool":
            environment = await using.with_tool(access.host, environment, Path(copy.folder), found.checked.installation)
        environment = replace(environment, check=environment.check + using.unchanged(supply.name, found.checked))
    return environment


def used(campaign: Campaign, inputs: Sequence[str], cluster: str) -> tuple[Used, ...]:
    """For the receipt of a job that was given these paths."""
    given = {split(typed)[0] for typed in inputs}
    return tuple(
        Used(name=one.name, kind=one.kind, version=one.version, identity=one.copies[cluster].identity)
        for one in campaign.opened.supplies
        if one.kind == "tool" or one.name in given
    )
