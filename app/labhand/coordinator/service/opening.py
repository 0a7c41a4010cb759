"""The two ways that a campaign gets onto the floor: restored from its branch, or opened from a checked brief."""

import asyncio
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cluster_runner.site import Site
from labhand import brief
from labhand.coordinator import memory
from labhand.coordinator.intake import Intake
from labhand.coordinator.service.floor import Address, Floor
from labhand.coordinator.survey import survey
from labhand.coordinator.workplace import Workplace
from labhand.github.branches import Branches
from labhand.github.identity import Repository
from labhand.reading.problems import Refused
from labhand.record import events
from labhand.record.memory import Earlier
from labhand.record.state import Campaign
from labhand.record.values import Origin
from labhand.rules import family
from labhand.store import record as records
from labhand.store.code import Code
from labhand.store.git import GitError
from labhand.store.mirror import Remote
from labhand.store.project import Commit
from labhand.store.storage import CAMPAIGNS, Storage, code_path

PLAN = "PLAN.md"


class Elsewhere(Exception):
    """The issue belongs to the coordinator of another cluster."""

    def __init__(self, cluster: str) -> None:
        self.cluster = cluster


@dataclass(frozen=True)
class Submission:
    reading: brief.Reading
    title: str
    owner: str
    parent: Campaign | None = None


async def restore(floor: Floor, branches: Branches, address: Address) -> Workplace | None:
    """For when the cluster's storage has no journal. The record is moved into place last, once its code is there."""
    with tempfile.TemporaryDirectory(prefix="labhand-") as scratch:
        fetched = Path(scratch, "record")
        if not await branches.fetch(address.issue, fetched) or not (campaign := records.load(fetched)):
            return None
        if (home := campaign.opened.cluster) not in floor.sites:
            raise Elsewhere(home)
        storage = floor.premises.storage(home)
        if place := await floor.find_on(home, address):
            return place
        await branches.fetch_tested(address.issue, floor.premises.code(home, address.repository))
        await asyncio.to_thread(_move, fetched, address.record(storage))
    return floor.load(address, storage)


async def check(floor: Floor, repository: Repository, address: Address, site: Site, asked: Submission) -> events.Opened:
    """What the campaign would start from. Raises `Refused` with every problem of the brief."""
    reading = asked.reading
    if not reading.brief:
        raise Refused(reading.problems)
    pool = reading.brief.clusters or floor.lab.default_clusters
    if apart := next((name for name in pool if name in floor.lab.clusters and name not in floor.sites), None):
        message = f"{site.name} and {apart} have different coordinators, so they cannot share a campaign. Name one."
        raise Refused([*reading.problems, reading.problem("cluster", message)])
    code, base = floor.premises.code(site.name, address.repository), reading.brief.base or repository.default_branch
    remote, target = await repository.remote(), f"refs/bases/{address.issue}"
    commit, is_branch = await asyncio.to_thread(fetch_code, remote, code, base, target)
    if not commit:
        message = f'{repository.name} has no branch, tag or commit "{base}". A commit needs all 40 digits.'
        raise Refused([*reading.problems, reading.problem("base", message)])

    if reading.brief.standing and not is_branch:
        message = "a standing campaign starts each round from a branch that takes its merges. Name one."
        raise Refused([*reading.problems, reading.problem("base", message)])

    branch = base if is_branch else repository.default_branch
    origin = Origin(
        project=repository.name, owner=asked.owner, issue=address.issue, branch=branch, private=repository.private
    )
    project = await asyncio.to_thread(Commit, code, commit)
    intake = Intake(reading, project, origin, floor.lab, here=None, own_files=("BRIEF.md", PLAN), parent=asked.parent)
    if problems := await asyncio.to_thread(intake.problems):
        raise Refused(problems)
    intake = await survey(intake, floor.premises.clusters)
    plan = project.read(PLAN).decode("utf-8-sig", "replace") if PLAN in project.files else ""
    known = await earlier(floor.premises.present, repository) if intake.brief.uses_model or asked.parent else []
    where = f"{repository.html_url}/issues/{asked.parent.opened.origin.issue}" if asked.parent else ""
    if asked.parent and all(one.opened.id != asked.parent.opened.id for _, one in known):
        known.append((memory.Source(Path(), code, where), asked.parent))
    told = await asyncio.to_thread(remember, known, repository) if intake.brief.uses_model else ()
    parent = None
    if asked.parent:
        has_moved = await asyncio.to_thread(memory.has_moved, code, asked.parent, commit)
        parent = family.parent(asked.parent, where, (one for _, one in known), has_baseline_moved=has_moved)
        if asked.parent.opened.origin.private and not repository.private:
            parent = parent.model_copy(update={"open_reviews": ()})
    return intake.opened(commit, asked.title, plan, told, parent)


def remember(known: list[tuple[memory.Source, Campaign]], repository: Repository) -> tuple[Earlier, ...]:
    """What was found while the repository was private stays out of a public record."""
    return memory.gather(one for one in known if repository.private or not one[1].opened.origin.private)


async def earlier(storages: list[Storage], repository: Repository) -> list[tuple[memory.Source, Campaign]]:
    """Of the repository's latest issues."""
    issues = {
        int(number): storage
        for storage in storages
        for folder in (storage.folder / CAMPAIGNS).glob(f"{repository.id}-*")
        if (number := folder.name.partition("-")[2]).isdecimal()
    }
    sources = []
    for issue in sorted(issues)[-memory.MOST_READ :]:
        storage, address = issues[issue], Address(repository.id, issue)
        await storage.recall(str(address))
        code = Code(storage.folder / code_path(repository.id))
        sources.append(memory.Source(address.record(storage), code, f"{repository.html_url}/issues/{issue}"))
    return await asyncio.to_thread(memory.read, sources)


def _move(fetched: Path, target: Path) -> None:
    draft = target.with_name("restoring")
    for folder in (draft, target):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(fetched, draft)
    draft.rename(target)


def fetch_code(remote: Remote, code: Code, base: str, target: str) -> tuple[str | None, bool]:
    """The commit, and whether `base` is a branch. A record's branch is never code."""
    branch = f"refs/heads/{base}"
    if base.startswith("labhand/record-"):
        return None, False
    refs = remote.refs(code, branch, f"refs/tags/{base}")
    for name in (branch, f"refs/tags/{base}"):
        if name in refs:
            return remote.fetch(code, name, target), name == branch
    try:
        return remote.fetch(code, base, target) if re.fullmatch("[0-9a-f]{40}", base) else None, False
    except GitError as error:
        if "not our ref" in str(error):
            return None, False
        raise
