"""Makes an issue show its campaign. It is told nothing but the state, so it repairs whatever was missed."""

import time
from collections.abc import Callable

from labhand.github.api import Later
from labhand.github.publishing import Publisher
from labhand.github.thread import Thread
from labhand.record.state import Campaign
from labhand.rules import standing
from labhand.views import pages, progress, reruns, status

STATUS = "status"
FIRST_INTERVAL = 2.0  # seconds between routine edits; it doubles each time, so a young campaign is seen to move
PROGRESS_INTERVAL = 60.0
EDITS_AN_HOUR = 130  # of all status comments together


class Outbox:
    def __init__(self, thread: Thread, publisher: Publisher, campaigns: Callable[[], int]) -> None:
        self._thread, self._publisher, self._campaigns = thread, publisher, campaigns
        self._headline: object = None
        self._edited, self._interval = 0.0, FIRST_INTERVAL

    @property
    def _campaign(self) -> Campaign:
        return self._publisher.campaign

    @property
    def state(self) -> str:
        """The state label. A campaign is shown as ended only once its result can be opened."""
        campaign = reruns.without_rerun(self._campaign)
        if campaign.ended and self._publisher.is_publishing:
            return "running"
        if campaign.ended and campaign.pull:
            return "done" if campaign.pull_closed else "in-review"
        return status.state(campaign)

    def hurry(self) -> None:
        """The next edit of the status does not wait for its interval."""
        self._headline = None

    async def show(self) -> None:
        """People first. Raises `Later` when some of it has to wait."""
        campaign, thread, publisher = self._campaign, self._thread, self._publisher
        await self._answer()
        if campaign.ended and not (publisher.record_is_up or publisher.trouble):
            return  # the push that is under way calls again
        await publisher.publish()
        if thread.posted(STATUS) is None:
            await self._put_status(routine=False)
        await thread.label(self.state, campaign.brief.kind)
        await self._notify()
        await self._report_reruns()
        await self._update_status()
        if publisher.must_retry:
            raise Later(PROGRESS_INTERVAL)

    async def _answer(self) -> None:
        campaign, thread = self._campaign, self._thread
        answers = {answer.comment: answer for answer in campaign.answers}
        for comment in sorted(campaign.comments):
            if comment not in answers:
                is_pending = comment in campaign.guidance or any(
                    one.comment == comment for one in campaign.drafts_wanted
                )
                await thread.react("eyes" if is_pending else "+1", comment)
            elif thread.posted(f"reply:{comment}") is None:
                await thread.tell(f"reply:{comment}", pages.reply(answers[comment], campaign))
        for guidance in list(campaign.guidance.values()):
            if guidance.given_in:
                await thread.react("rocket", guidance.comment)

    async def _notify(self) -> None:
        """A new comment, with a mention, only when a person is needed or a result is in."""
        campaign, thread = reruns.without_rerun(self._campaign), self._thread
        if campaign.pause and not campaign.pause.comment:
            await thread.tell(f"paused:{campaign.paused_at:.3f}", self._notice("paused"))
        for kind, trouble in progress.for_a_person(campaign).items():
            await thread.tell(f"trouble:{kind}", self._notice("trouble", trouble=trouble))
        for commit in campaign.foreign_commits[:1]:
            await thread.tell("disturbed", self._notice("disturbed", commit=commit))
        asked_for = campaign.conclusion and campaign.conclusion.state == "stopped"
        if self._publisher.record_is_up and self.state != "running" and not (asked_for or campaign.revision):
            await thread.tell("ended", self._notice("ended"))
        if campaign.pull and standing.stage(campaign) == "quiet":  # otherwise the notice of the end says so
            await thread.tell("quiet", self._notice("quiet"))

    async def _report_reruns(self) -> None:
        """Each once its receipts can be opened."""
        campaign, thread, publisher = self._campaign, self._thread, self._publisher
        for rerun in list(campaign.reruns):
            key = f"rerun:{rerun.number}"
            if (
                rerun.ended
                and thread.posted(key) is None
                and (publisher.has_up_to(rerun.ended_seq) or publisher.trouble)
            ):
                await thread.tell(key, reruns.reply(campaign, rerun, publisher.links()))

    async def _update_status(self) -> None:
        if not self._thread.shows(STATUS, self._status()):
            routine, crowded = self._news() == self._headline, self._campaigns() * 3600 / EDITS_AN_HOUR
            interval = max(self._interval, crowded if self._campaigns() > 2 else 0)
            if routine and (wait := self._edited + interval - time.monotonic()) > 0:
                raise Later(wait)
            await self._put_status(routine=routine)
            self._interval = min(2 * self._interval, PROGRESS_INTERVAL) if routine else self._interval
        self._headline = self._news()

    async def _put_status(self, *, routine: bool) -> None:
        news = self._news()
        await self._thread.put(STATUS, self._status(), routine=routine)
        self._headline, self._edited = news, time.monotonic()

    def _news(self) -> object:
        """What cannot wait for the next routine edit."""
        campaign = self._campaign
        guidance = [one.given_in for one in campaign.guidance.values()]
        return (
            self.state,
            campaign.ended,
            len(campaign.reruns),
            guidance,
            campaign.brief.budget,
            standing.stage(campaign),
            len(campaign.oversight.decisions),
            [one.issue for one in campaign.follow_ups],
            [note[:40] for note in self._publisher.notes],
        )

    def _status(self) -> str:
        notes = [*self._publisher.notes, *reruns.notes(self._campaign)]
        body = pages.status_comment(reruns.without_rerun(self._campaign), self._publisher.links(), notes)
        return body + pages.started_mark(self._campaign.opened.cluster, self._thread.address)

    def _notice(self, name: str, **facts: object) -> str:
        return pages.notice(name, reruns.without_rerun(self._campaign), self._publisher.links(), **facts)
