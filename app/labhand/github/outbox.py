"""Makes an issue show its campaign. It is told nothing but the state, so it repairs whatever was missed."""

import time
from collections.abc import Callable

from labhand.github.api import GitHubError, Json, Later
from labhand.github.branches import Branch, record_branch, result_branch
from labhand.github.thread import Thread
from labhand.record import events
from labhand.record.state import Campaign
from labhand.views import pages, status, text

STATUS = "status"
PROGRESS_INTERVAL = 60.0  # seconds between edits that only bring numbers up to date
FIRST_INTERVAL = 2.0  # doubles with each such edit, so a young campaign is seen to move


class Outbox:
    def __init__(self, thread: Thread, branch: Branch, emit: Callable[[events.Event], None]) -> None:
        self._thread, self._branch, self._emit = thread, branch, emit
        self._headline: object = None
        self._pull_trouble = ""
        self._next_edit, self._interval = 0.0, FIRST_INTERVAL

    @property
    def _campaign(self) -> Campaign:
        return self._branch.record.campaign

    @property
    def state(self) -> str:
        """The state label. A campaign is shown as ended only once its record, and any result, can be opened."""
        campaign = self._campaign
        if campaign.pull and not campaign.pull_closed:
            return "in-review"
        publishing = campaign.result and not campaign.pull and (self._branch.result or not self._record_is_up)
        return "running" if publishing else status.state(campaign)

    @property
    def _trouble(self) -> str:
        return self._branch.trouble or self._pull_trouble

    @property
    def _record_is_up(self) -> bool:
        return self._branch.pushed >= self._campaign.ended_seq > 0

    async def show(self) -> None:
        """People first. Raises `Later` when some of it has to wait."""
        campaign, thread = self._campaign, self._thread
        await self._answer()
        if campaign.ended and not (self._record_is_up or self._branch.trouble):
            return  # the push that is under way calls again
        if self._record_is_up and campaign.result and not campaign.pull and self._branch.result:
            await self._try_to_open_pull(campaign.result.commit)
        await thread.label(self.state, campaign.brief.kind)
        await thread.post(STATUS, self._status())
        await self._notify()
        await self._update_status()
        if self._pull_trouble:
            raise Later(PROGRESS_INTERVAL)

    async def _answer(self) -> None:
        campaign, thread = self._campaign, self._thread
        declined = {one.comment: one for one in campaign.declined}
        for comment in sorted(campaign.comments):
            if comment in declined:
                await thread.post(f"reply:{comment}", self._notice("declined", declined=declined[comment]))
            else:
                await thread.react("eyes" if comment in campaign.guidance else "+1", comment)
        for guidance in list(campaign.guidance.values()):
            if guidance.given_in:
                await thread.react("rocket", guidance.comment)

    async def _notify(self) -> None:
        """A new comment, with a mention, only when a person is needed or a result is in."""
        campaign, thread = self._campaign, self._thread
        if campaign.pause and not campaign.pause.comment:
            await thread.post(f"paused:{campaign.paused_at:.3f}", self._notice("paused"))
        for commit in campaign.foreign_commits[:1]:
            await thread.post("disturbed", self._notice("disturbed", commit=commit))
        asked_for = campaign.conclusion and campaign.conclusion.state == "stopped"
        if self._record_is_up and self.state != "running" and not asked_for:
            await thread.post("ended", self._notice("ended"))

    async def _update_status(self) -> None:
        campaign, body = self._campaign, self._status()
        given = sum(bool(guidance.given_in) for guidance in campaign.guidance.values())
        headline = (self.state, status.phase(campaign), len(campaign.guidance), given, bool(self._trouble))
        if not self._thread.shows(STATUS, body):
            routine = headline == self._headline
            if routine and (wait := self._next_edit - time.monotonic()) > 0:
                raise Later(wait)
            await self._thread.put(STATUS, body, routine=routine)
            self._interval = min(2 * self._interval, PROGRESS_INTERVAL) if routine else self._interval
            self._next_edit = time.monotonic() + self._interval
        self._headline = headline

    async def _try_to_open_pull(self, commit: str) -> None:
        try:
            await self._open_pull(commit)
            self._pull_trouble = ""
        except GitHubError as error:
            if error.status not in (403, 404, 409, 422):
                raise
            self._pull_trouble = f"The pull request cannot be opened yet. {error}"

    async def _open_pull(self, commit: str) -> None:
        campaign, repository = self._campaign, self._thread.repository
        head, path = result_branch(campaign), f"{repository.path}/pulls"
        found = await repository.api.get(path, head=f"{repository.name.partition('/')[0]}:{head}", state="all")
        if not (pull := next((one for one in found if one["user"]["login"] == repository.bot), None)):
            if self._branch.result != commit:
                raise GitHubError(
                    f"The branch {head} holds someone else's commits. Delete it and restart labhand.", 409
                )
            request = {
                "title": text.inert(text.clip(campaign.opened.title, 200)),
                "head": head,
                "base": campaign.opened.origin.branch,
                "body": pages.pull_request(campaign, self._links(self._branch.commit)),
            }
            pull = await self._create(path, request)
        self._emit(events.PullOpened(number=pull["number"], url=pull["html_url"]))

    async def _create(self, path: str, request: dict[str, str]) -> Json:
        api = self._thread.repository.api
        try:
            return await api.write("POST", path, {**request, "draft": True})
        except GitHubError as error:
            if error.status == 422 and "draft" in str(error).lower():  # some plans have no drafts
                return await api.write("POST", path, request)
            raise

    def _status(self) -> str:
        return pages.status_comment(self._campaign, self._links(), self._trouble)

    def _notice(self, name: str, **facts: object) -> str:
        return pages.notice(name, self._campaign, self._links(), **facts)

    def _links(self, commit: str = "") -> pages.Links:
        return pages.Links(f"{self._thread.repository.html_url}/blob/{commit or record_branch(self._thread.number)}")
