"""Each island's sub-issue: it shows the island, takes guidance for it, and retires it when it is closed."""

from dataclasses import dataclass

import structlog

from labhand.coordinator.service.floor import Address, Floor
from labhand.coordinator.service.listening import Listener
from labhand.coordinator.workplace import Workplace
from labhand.github import filing
from labhand.github.api import GitHubError
from labhand.github.identity import Repository
from labhand.github.thread import Thread
from labhand.record.ideas import IslandFiled, IslandRetired, Team
from labhand.views import pages

log = structlog.get_logger()


@dataclass
class _SubIssue:
    thread: Thread
    listener: Listener
    shown: tuple[str, bool] | None = None  # its text, and whether it is open; None if it is gone


class Islands:
    def __init__(self, floor: Floor, repository: Repository, address: Address, place: Workplace) -> None:
        self._floor, self._repository, self._address, self._place = floor, repository, address, place
        self._issues: dict[str, _SubIssue] = {}

    @property
    def numbers(self) -> set[int]:
        return {island.issue for island in self._place.campaign.islands if island.issue}

    async def read(self) -> None:
        for island in self._place.campaign.islands:
            if island.issue:
                await self._read(island, island.issue)

    async def show(self, links: pages.Links) -> None:
        campaign = self._place.campaign
        for island in campaign.islands:
            is_open = not (island.retired or campaign.closed or campaign.conclusion or campaign.revision)
            mark = f"<!-- labhand:island {campaign.opened.id} {island.id} -->"
            title, body = pages.island(campaign, island, links)
            if not island.issue and is_open:
                await self._file(island, mark, title, body)
            if not ((issue := self._issues.get(island.id)) and issue.shown):
                continue
            for guidance in list(campaign.guidance.values()):
                if guidance.island == island.id:
                    await issue.thread.react("rocket" if guidance.given_in else "eyes", guidance.comment)
            if issue.shown != (wanted := (f"{body}\n\n{mark}", is_open)):
                # It is never reopened: a person may have closed it since it was read.
                request = {"body": wanted[0], **({} if is_open else {"state": "closed"})}
                await self._repository.api.write("PATCH", f"{self._repository.path}/issues/{island.issue}", request)
                issue.shown = wanted

    async def _read(self, island: Team, number: int) -> None:
        place = self._place
        if island.id not in self._issues:
            thread = Thread(self._repository, number)
            self._issues[island.id] = _SubIssue(thread, Listener(self._floor, thread, self._address))
        issue = self._issues[island.id]
        found = await issue.thread.read()
        issue.shown = (found.body, found.is_open) if found else None
        if place.campaign.closed or place.campaign.conclusion or place.campaign.revision:
            return
        if found:
            await issue.listener.listen_on_island(place, island.id)
        if not (island.retired or (found and found.is_open)):
            place.emit(IslandRetired(island=island.id, reason=f"its issue was {'closed' if found else 'deleted'}"))

    async def _file(self, island: Team, mark: str, title: str, body: str) -> None:
        repository = self._repository
        filed = await filing.once(repository, mark, title, body, self._place.campaign.opened_at)
        try:
            path = f"{repository.path}/issues/{self._address.issue}/sub_issues"
            await repository.api.write("POST", path, {"sub_issue_id": filed["id"]})
        except GitHubError as error:
            if error.status not in (403, 404, 410, 422):  # 422 if it is linked already
                raise
            log.warning("an island's issue was not linked to its campaign's", error=str(error))
        self._place.emit(IslandFiled(island=island.id, issue=filed["number"]))
        await self._read(island, filed["number"])
