"""Reads what happens to a campaign's pull request, and begins a round of revision when a member asks for one."""

import asyncio
from dataclasses import dataclass

from labhand.coordinator.workplace import Workplace
from labhand.github import members, speech
from labhand.github.identity import Repository
from labhand.github.publishing import Publisher, Sighting
from labhand.github.pulls import Pull, Remark
from labhand.github.thread import Thread
from labhand.github.visible import visible_text
from labhand.record import events
from labhand.rules import protection
from labhand.store.git import GitError
from labhand.store.mirror import Remote
from labhand.views import pages


@dataclass(frozen=True)
class _Branch:
    head: str
    baseline: str  # where it leaves its base
    base_moved: bool
    as_published: bool
    protected: list[str]  # changed on it


class Review:
    def __init__(self, repository: Repository, place: Workplace, publisher: Publisher) -> None:
        self._repository, self._place, self._publisher = repository, place, publisher
        self._passed_over: set[str] = set()
        self._may_reopen = False
        self._known: tuple[object, _Branch] | None = None

    async def read(self, *, may_reopen: bool) -> None:
        place, campaign, publisher = self._place, self._place.campaign, self._publisher
        self._may_reopen = may_reopen
        if not campaign.pull or campaign.pull_closed:
            return
        pull = await publisher.pulls.read(campaign.pull.number)
        if not pull.is_open:
            if not campaign.conclusion:
                place.emit(events.Concluded(state="stopped", reason="Its pull request was closed."))
            if campaign.unpublished and campaign.unpublished.commit == pull.head:  # pushed, but not yet noted
                place.emit(events.PullUpdated(overtaken=False))
            place.emit(events.PullClosed(merged=pull.merged))
            return
        branch = await self._branch(pull)
        conversation = publisher.conversation or Thread(self._repository, pull.number)
        await conversation.read()
        remarks: list[Remark] = []
        while (latest := await publisher.pulls.remarks(pull.number)) != remarks:  # a review may land mid-read
            remarks = latest
        publisher.conversation = conversation
        publisher.sighting = Sighting(pull, branch.as_published, branch.base_moved)
        if may_reopen:
            for remark in remarks:
                await self._receive(remark)

    def reopen(self) -> bool:
        """Only once the last round has been published and answered."""
        place, campaign = self._place, self._place.campaign
        is_wanted = self._may_reopen and campaign.is_at_rest and campaign.open_remarks and not campaign.pull_closed
        if not (is_wanted and self._known and self._publisher.is_at_rest):
            return False
        branch = self._known[1]
        if place.own_code or branch.protected:
            why = pages.cannot_revise(branch.protected)
            for remark in campaign.open_remarks:
                place.emit(events.RemarkAnswered(remark=remark.received.remark, text=why))
            return False
        assert campaign.published
        start = campaign.published.candidate
        if branch.head != campaign.candidates[start].commit:
            parent, start = start, f"c{len(campaign.candidates)}"
            title = "What people pushed to the pull request"
            place.emit(events.CandidateProposed(candidate=start, commit=branch.head, parent=parent, title=title))
        place.emit(events.Reopened(start=start, baseline=branch.baseline))
        return True

    async def _receive(self, remark: Remark) -> None:
        campaign, lab = self._place.campaign, self._place.lab
        if remark.node in self._passed_over or any(
            one.received.source == remark.node for one in campaign.remarks.values()
        ):
            return
        wanted = not (
            self._place.own_code and remark.thread
        )  # with no agent to read them, line comments are for people
        if wanted and await members.member(self._repository, lab, remark.author):
            body, writer = await self._publisher.pulls.words(remark)
            text = visible_text(body).strip() or ("" if remark.thread else "I request changes.")
            if text and speech.read(text) and await members.member(self._repository, lab, writer):
                name = f"m{len(campaign.remarks) + 1}"
                where = {"place": remark.place, "thread": remark.thread}
                self._place.emit(
                    events.RemarkReceived(remark=name, source=remark.node, author=writer, text=text, **where)
                )
                return
        self._passed_over.add(remark.node)

    async def _branch(self, pull: Pull) -> _Branch:
        repository, published = self._repository, self._place.campaign.published
        base = await repository.api.get(f"{repository.path}/git/ref/heads/{pull.base_branch}")
        key = (pull.head, base["object"]["sha"], published and published.candidate)
        if not self._known or self._known[0] != key:
            self._known = key, await asyncio.to_thread(self._compare, await repository.remote(), pull, key[1])
        return self._known[1]

    def _compare(self, remote: Remote, pull: Pull, base: str) -> _Branch:
        """If the base was merged into the branch, its gains must not be credited to us, so the baseline moves too."""
        code, campaign = self._place.code, self._place.campaign
        assert campaign.published
        for commit, branch in ((pull.head, pull.branch), (base, pull.base_branch)):
            if not code.has(commit):
                remote.fetch(code, f"refs/heads/{branch}", f"refs/reviewed/{pull.number}-{commit}")
        baseline = measured = campaign.published.baseline
        try:
            shared = code.text("merge-base", pull.head, base)
        except GitError:  # no history in common
            shared = measured
        if not code.is_ancestor(shared, measured):
            baseline = shared
        published = campaign.candidates[campaign.published.candidate].commit
        return _Branch(
            head=pull.head,
            baseline=baseline,
            base_moved=not code.is_ancestor(base, measured),
            as_published=len(set(code.trees([pull.head, published]))) == 1,
            protected=protection.protected(campaign.opened.protect, code.changed(baseline, pull.head)),
        )
