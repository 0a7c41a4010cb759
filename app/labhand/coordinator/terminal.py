"""The host for `labhand run`: one campaign, with files in place of GitHub."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import structlog

from labhand import waiting
from labhand.agents.host import AgentHost
from labhand.brief import Reading
from labhand.coordinator import local_brief, loop
from labhand.coordinator.access import Access
from labhand.coordinator.workplace import Workplace, redactor
from labhand.lab import Lab
from labhand.local.state_folder import StateFolder
from labhand.reading.problems import Problem, Refused
from labhand.record import events
from labhand.record.state import Campaign
from labhand.store import record as records
from labhand.store.code import Code
from labhand.store.lease import Lease
from labhand.store.record import Record

log = structlog.get_logger()


def run(
    brief: Path,
    state: StateFolder,
    lab: Lab,
    *,
    show: Callable[[Campaign], None],
    say: Callable[[str], None],
    text: str | None = None,
) -> Campaign:
    """Starts or resumes the brief's campaign, and returns it once it has ended or paused."""
    reading = local_brief.read(brief, lab, text)
    if reading.brief and reading.brief.standing:
        message = (
            "its rounds follow merged pull requests, so it needs GitHub. Use `labhand submit`, or remove this key."
        )
        raise Refused([*reading.problems, reading.problem("standing", message)])
    if not state.record.exists():
        _refuse_problems(brief, reading, state, lab)  # before anything is written
    state.create()
    lease = Lease(state.path)
    lease.acquire()
    try:
        code = Code(state.code).create()
        record = _open_or_resume(brief, reading, state, lab, code, say)
        place = asyncio.run(host(record, code, state, lab, lease, show))
        if record.campaign.ended:
            place.write_final_pages()
        try:
            state.publish(record.campaign, code)
        except Exception:  # a view that fails must not hide the result
            log.exception("the report could not be written")
            say(f"The report could not be written; see {state.log}. The record is whole.")
        return record.campaign
    finally:
        lease.release()


def _refuse_problems(brief: Path, reading: Reading, state: StateFolder, lab: Lab) -> None:
    with local_brief.inspect(brief, reading, lab, state.path) as local:
        if problems := local.problems():
            raise Refused(problems)


def _open_or_resume(
    brief: Path, reading: Reading, state: StateFolder, lab: Lab, code: Code, say: Callable[[str], None]
) -> Record:
    earlier = records.load(state.record)
    with local_brief.inspect(brief, reading, lab, state.path) as local:
        if earlier and not (earlier.conclusion and earlier.ended and earlier.conclusion.state == "failed"):
            as_recorded = redactor(lab)(local.intake.brief.model_dump_json()) if reading.brief else None
            same_folder = local.intake.origin.project == earlier.opened.origin.project
            same_brief = same_folder and as_recorded == earlier.brief.model_dump_json()
            same_files = same_brief and code.tree(local.folder.snapshot(code)) == code.tree(earlier.opened.baseline)
            if same_files or (same_brief and not earlier.ended):
                if earlier.ended:
                    say("This campaign has ended, and nothing has changed. Pass another --state to run it afresh.")
                elif not same_files:
                    say("The project has changed since this campaign began. It goes on with the files as they were.")
                return Record(state.record, earlier, redactor(lab))
            if not earlier.ended:
                message = (
                    f"this is not the brief of the unfinished campaign in {state.path}. "
                    "Put the brief back to resume that one, or pass another --state to start a new one."
                )
                raise Refused([*reading.problems, Problem(str(brief), None, "", message)])
        if problems := local.problems():
            raise Refused(problems)
        local = local.surveyed()
        if earlier:
            say(f"Starting a new campaign. The last one is kept in {state.set_aside(earlier)}.")
        return Record.open(state.record, local.opened(code), redactor(lab))


async def host(
    record: Record, code: Code, state: StateFolder, lab: Lab, lease: Lease, show: Callable[[Campaign], None]
) -> Workplace:
    """Drives the campaign until it has ended or paused."""
    campaign, here = record.campaign, local_brief.this_machine(state.path)
    sites = {here.name: here, **lab.clusters}
    if missing := [name for name in campaign.opened.clusters if name not in sites]:
        message = f"its campaign runs on cluster {missing[0]}. Pass the --lab that it began with."
        raise Refused([Problem(str(state.path), None, "", message)])
    clusters = {name: Access(sites[name], state.path) for name in campaign.opened.clusters}
    place = Workplace(record, code, lab, clusters, AgentHost(), lease)
    if campaign.pause:
        place.emit(events.Resumed())
    driving = loop.drive(place, until=lambda: campaign.ended or bool(campaign.pause and not campaign.open_turns))
    try:
        await waiting.first(driving, lease.keep(), _watch(place, show))
    finally:
        await place.agents.close()
        record.sync()
        await asyncio.gather(*(access.aclose() for access in place.clusters.values()))
    return place


async def _watch(place: Workplace, show: Callable[[Campaign], None]) -> None:
    changed = asyncio.Event()
    place.observers.append(lambda _: changed.set())
    while True:
        changed.clear()
        try:
            show(place.campaign)
        except Exception:
            log.exception("progress could not be shown")
        await asyncio.sleep(0.25)
        await waiting.until(changed, 1)
