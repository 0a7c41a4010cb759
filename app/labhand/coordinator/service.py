"""The host for `labhand serve`: every campaign of a lab, steered from GitHub."""

import asyncio
import shutil
import signal
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from labhand import brief, waiting
from labhand.coordinator.desk import Desk
from labhand.coordinator.floor import Address, Floor, code_of
from labhand.coordinator.workplace import redactor
from labhand.github import api
from labhand.github.api import GitHubError, Later
from labhand.github.app import App, Repository
from labhand.github.branches import Branches
from labhand.github.credentials import Credentials
from labhand.github.inbox import Inbox, Issue
from labhand.github.thread import LABEL
from labhand.lab import Lab
from labhand.reading.problems import Fault
from labhand.store.mirror import Mirror

LAST_PUSH = 20  # seconds that stopping may take

log = structlog.get_logger()


async def serve(lab: Lab, state: Path, credentials: Credentials) -> None:
    """Returns on SIGTERM or SIGINT, with jobs still running for the next coordinator to pick up."""
    floor, stopping = Floor(lab, redactor(lab, [credentials.record_key])), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    try:
        floor.take()
        floor.resume_all()
        async with api.client(credentials.api_url) as github:
            service = Service(floor, App(github, credentials), state, credentials.record_key)
            try:
                await waiting.first(service.poll(), floor.keep_leases(), stopping.wait())
            finally:
                await floor.stop()
                await service.close(flush=stopping.is_set())
    finally:
        floor.release()


@dataclass
class Watched:
    branches: Branches
    pushing: asyncio.Task[None]
    inbox: Inbox = field(default_factory=Inbox)
    desks: dict[int, tuple[Desk, asyncio.Task[None]]] = field(default_factory=dict)
    first_look: bool = True


class Service:
    def __init__(self, floor: Floor, app: App, state: Path, record_key: str) -> None:
        self._floor, self._app, self._state, self._record_key = floor, app, state, record_key
        self._watched: dict[int, Watched] = {}
        self._last_complaint = ""

    async def poll(self) -> None:
        lab = self._floor.lab
        wanted = {name.lower() for name in lab.repositories}
        while True:
            try:
                repositories = [
                    one for one in await self._app.repositories() if not wanted or one.name.lower() in wanted
                ]
                if not repositories:
                    raise GitHubError("The App is installed on none of the lab's repositories. Install it on one.")
                for outcome in await asyncio.gather(*map(self._look, repositories), return_exceptions=True):
                    if isinstance(outcome, BaseException):
                        raise outcome
                self._last_complaint = ""
            except Later as later:
                await asyncio.sleep(later.seconds)
            except Exception as error:
                if isinstance(error, GitHubError) and error.status in (401, 404) and not self._app.has_answered:
                    raise Fault(f"{error}\nCheck LABHAND_APP_ID, LABHAND_APP_KEY and GITHUB_API_URL.") from None
                if str(error) != self._last_complaint:
                    self._last_complaint = str(error)
                    log.warning("GitHub cannot be read", error=str(error), exc_info=not isinstance(error, Fault))
            await asyncio.sleep(lab.poll_interval)

    async def close(self, *, flush: bool) -> None:
        watched = self._watched.values()
        await waiting.cancel(
            task for one in watched for task in (one.pushing, *(task for _, task in one.desks.values()))
        )
        if flush:
            await waiting.first(asyncio.sleep(LAST_PUSH), _flush([one.branches for one in watched]))

    async def _look(self, repository: Repository) -> None:
        watched = self._watched.get(repository.id) or self._watch(repository)
        vars(watched.branches.repository).update(vars(repository))  # it may have been renamed
        watched.desks = {number: entry for number, entry in watched.desks.items() if not entry[1].done()}
        for issue in await watched.inbox.changed(repository):
            if issue.is_pull:
                for desk, _ in watched.desks.values():
                    if desk.pull == issue.number:
                        desk.look()
            elif issue.number in watched.desks or self._may_be_ours(watched, issue):
                self._desk(watched, issue.number).look()
        watched.first_look = False

    def _may_be_ours(self, watched: Watched, issue: Issue) -> bool:
        if self._floor.is_settled(Address(watched.branches.repository.id, issue.number)):
            return not watched.first_look
        return issue.is_open and (LABEL in issue.labels or brief.looks_like_brief(issue.body))

    def _watch(self, repository: Repository) -> Watched:
        path = self._state / f"{repository.id}.git"
        shutil.rmtree(path, ignore_errors=True)  # an old one may lean on objects that the cluster no longer has
        mirror = Mirror(path, self._record_key).create()
        mirror.borrow(code_of(site, repository.id) for site in self._floor.lab.clusters.values())
        branches = Branches(repository, mirror)
        watched = self._watched[repository.id] = Watched(branches, asyncio.create_task(branches.keep_pushing()))
        for address in list(self._floor.campaigns):
            if address.repository == repository.id:
                self._desk(watched, address.issue)
        log.info("watching", repository=repository.name)
        return watched

    def _desk(self, watched: Watched, number: int) -> Desk:
        if number not in watched.desks or watched.desks[number][1].done():
            desk = Desk(self._floor, watched.branches, number)
            watched.desks[number] = desk, asyncio.create_task(desk.attend())
        return watched.desks[number][0]


async def _flush(all_branches: list[Branches]) -> None:
    await asyncio.gather(*(branches.flush() for branches in all_branches))
