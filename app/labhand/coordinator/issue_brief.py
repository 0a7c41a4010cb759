"""From an issue to its campaign: one that is on the cluster, one that is only on its branch, or a new one."""

import asyncio
import re
import shutil
import tempfile
from pathlib import Path

from labhand import brief
from labhand.coordinator.floor import Address, Floor, code_of
from labhand.coordinator.intake import Intake
from labhand.coordinator.workplace import Workplace
from labhand.github import members
from labhand.github.branches import Branches
from labhand.github.inbox import Issue
from labhand.github.thread import Thread
from labhand.reading.problems import Problem, Refused
from labhand.record.values import Origin
from labhand.store import record as records
from labhand.store.code import Code
from labhand.store.git import GitError
from labhand.store.mirror import Remote
from labhand.store.project import Commit
from labhand.store.record import Record

PLAN = "PLAN.md"


async def restore(floor: Floor, branches: Branches, address: Address) -> Workplace | None:
    """For when the cluster's storage has no journal. The record is moved into place last, once its code is there."""
    with tempfile.TemporaryDirectory(prefix="labhand-") as scratch:
        fetched = Path(scratch, "record")
        if not await branches.fetch(address.issue, fetched) or not (campaign := records.load(fetched)):
            return None
        site = floor.site(campaign.opened.cluster)
        await branches.fetch_tested(address.issue, code_of(site, address.repository))
        await asyncio.to_thread(_move, fetched, address.record(site))
    return floor.load(address)


def _move(fetched: Path, target: Path) -> None:
    draft = target.with_name("restoring")
    for folder in (draft, target):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(fetched, draft)
    draft.rename(target)


async def open_campaign(floor: Floor, thread: Thread, address: Address, issue: Issue) -> Workplace:
    """Raises `Refused` with every problem of the brief."""
    lab, repository, text = floor.lab, thread.repository, await thread.text()
    if text.editor and not await members.is_member(repository, lab.members, text.editor):
        message = f"{text.editor}, who is not a member, edited this brief last. Read it, then edit it yourself."
        raise Refused([Problem("issue", None, "", message)])
    reading = brief.parse(text.body, "issue", lab.budget)
    if not reading.brief:
        raise Refused(reading.problems)

    # An unknown cluster is refused below, with everything else; until then any cluster's copy of the code will do.
    site = lab.clusters.get(reading.brief.cluster or lab.cluster or "") or next(iter(lab.clusters.values()))
    code, base = code_of(site, address.repository), reading.brief.base or repository.default_branch
    commit, is_branch = await asyncio.to_thread(_fetch_base, await repository.remote(), code, base, address.issue)
    if not commit:
        message = f'{repository.name} has no branch, tag or commit "{base}". A commit needs all 40 digits.'
        raise Refused([*reading.problems, reading.problem("base", message)])

    branch = base if is_branch else repository.default_branch
    origin = Origin(
        project=repository.name, owner=issue.author, issue=address.issue, branch=branch, private=repository.private
    )
    project = await asyncio.to_thread(Commit, code, commit)
    intake = Intake(reading, project, origin, lab, here=None, own_files=(PLAN,))
    if problems := await asyncio.to_thread(intake.problems):
        raise Refused(problems)
    plan = project.read(PLAN).decode("utf-8-sig", "replace") if PLAN in project.files else ""
    return floor.add(address, Record.open(address.record(site), intake.opened(commit, text.title, plan), floor.redact))


def _fetch_base(remote: Remote, code: Code, base: str, issue: int) -> tuple[str | None, bool]:
    """The commit, and whether `base` is a branch. A record's branch is never code."""
    branch, target = f"refs/heads/{base}", f"refs/bases/{issue}"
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
