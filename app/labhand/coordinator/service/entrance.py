"""An issue that has no campaign yet: whose it is, whether its brief is sound, and whether it may run."""

import time

from labhand import brief
from labhand.coordinator.service import following, opening
from labhand.coordinator.service.floor import Address, Floor
from labhand.coordinator.service.listening import Listener
from labhand.coordinator.service.opening import Elsewhere, Submission
from labhand.coordinator.workplace import Workplace
from labhand.github import members, pushes
from labhand.github.branches import Branches, ForeignRecord
from labhand.github.commands.approve import untouched
from labhand.github.inbox import Issue
from labhand.github.outbox import STATUS
from labhand.github.thread import Thread
from labhand.lab import Lab
from labhand.lab.authority import Grant
from labhand.reading.problems import Problem, Refused
from labhand.record import events
from labhand.record.layout import record_branch
from labhand.record.ledger import Card, Draw
from labhand.rules import authority
from labhand.store.git import GitError
from labhand.store.journal import DamagedRecord
from labhand.store.record import Record
from labhand.views import pages


def front_cluster(lab: Lab) -> str:
    """Its coordinator answers what belongs to no cluster, such as a brief that names an unknown one."""
    return lab.cluster or min(lab.clusters)


class Entrance:
    def __init__(self, floor: Floor, branches: Branches, thread: Thread, address: Address, listener: Listener) -> None:
        self._floor, self._branches, self._thread, self._address = floor, branches, thread, address
        self._listener = listener
        self.held_back = False  # by something that a change in the ledger may lift

    async def find_campaign(self, issue: Issue | None) -> Workplace | None:
        """Raises `Elsewhere` for another coordinator's issue."""
        try:
            return await self._floor.find(self._address) or (await self._enter(issue) if issue else None)
        except Refused as refused:
            await self._show("invalid", pages.invalid_brief(refused.problems))
            if issue and issue.author == self._thread.repository.bot and self._thread.repository.as_app:
                await self._thread.tell("refused", pages.filed_and_refused(self.asker(issue)))
            await self._listener.before_start()
        except (ForeignRecord, DamagedRecord) as fault:
            mark = pages.started_mark(next(iter(self._floor.sites)), str(self._address))
            await self._show("failed", pages.lost_record(str(fault)) + mark)
        except (GitError, OSError) as error:
            if not pages.started(self._thread.posted(STATUS) or ""):
                await self._thread.put(STATUS, pages.cannot_start(str(error)))
            raise
        return None

    async def _enter(self, issue: Issue) -> Workplace | None:
        floor, thread = self._floor, self._thread
        status = thread.posted(STATUS)
        if started := pages.started(status or ""):
            return await self._recover(*started)
        draw = floor.ledger.draws.get(str(self._address))
        if draw and draw.settled_at is None and not issue.is_open:  # a crash came between the draw and the record
            del floor.ledger.draws[str(self._address)]
            floor.books.save()
        body, asker = self._written(issue.body, issue.author)
        if not issue.is_open or not (status or brief.looks_like_brief(body)):
            return None
        if not await members.member(thread.repository, floor.lab, asker):
            return None
        if place := await floor.find_on(self._cluster(brief.parse_issue(body, floor.lab.budget)), self._address):
            return place
        if not status:
            await thread.react("eyes")
        return await opening.restore(floor, self._branches, self._address) or await self._consider(issue.author)

    def asker(self, issue: Issue) -> str:
        return self._written(issue.body, issue.author)[1]

    def _written(self, text: str, by: str) -> tuple[str, str]:
        """The brief and whose it is. The mark of a filed brief counts only in text that we wrote."""
        body, filed_for = pushes.filed_for(text)
        return body, filed_for if filed_for and by == self._thread.repository.bot else by

    async def _recover(self, cluster: str, address: str) -> Workplace | None:
        if cluster not in self._floor.sites:
            raise Elsewhere(cluster)
        if address != str(self._address):
            await self._show("stopped", pages.transferred() + pages.started_mark(cluster, address))
            return None
        found = await self._floor.find_on(cluster, self._address)
        if place := found or await opening.restore(self._floor, self._branches, self._address):
            return place
        raise DamagedRecord(
            "This campaign was started, but its record is neither on the cluster nor at "
            f"{record_branch(self._address.issue)}. Restore that branch, or open a new issue."
        )

    def _cluster(self, reading: brief.Reading) -> str:
        lab = self._floor.lab
        named = next(iter(reading.brief.clusters), "") if reading.brief else ""
        if (cluster := named if named in lab.clusters else front_cluster(lab)) not in self._floor.sites:
            raise Elsewhere(cluster)
        return cluster

    async def _consider(self, author: str) -> Workplace | None:
        """Whoever wrote the brief last owns it, so that nobody can spend another's grant by editing their issue."""
        floor, repository, text = self._floor, self._thread.repository, await self._thread.text()
        body, writer = self._written(text.body, text.editor or author)
        if not (owner := await members.member(repository, floor.lab, writer)):
            raise _refused(f"{writer}, who is not a member, edited this brief last. Read it, then edit it yourself.")
        reading = brief.parse_issue(body, floor.lab.budget)
        site = floor.sites[self._cluster(reading)]
        if place := await floor.find_on(site.name, self._address):  # an edit may have named another
            return place
        parent = await following.parent_named(floor, self._branches, reading)
        submission = Submission(reading, text.title, writer, parent)
        opened, standing_approver = await opening.check(floor, repository, self._address, site, submission), None
        if parent and (text.editor or author) == repository.bot and following.is_next_round(parent, text.body):
            opened = following.as_next_round(opened, parent)
            draw = floor.ledger.draws.get(str(Address(repository.id, parent.opened.origin.issue or 0)))
            standing_approver = draw.approved_by if draw else None
        ask = authority.Ask(str(self._address), writer, site.name, opened.brief)
        if floor.ledger.cards.get(ask.address):
            await self._listener.before_start(only="approve")

        # Nothing is awaited from here to the draw, so two issues cannot both take the last of an allowance.
        self.held_back = True
        if never := floor.forbidding(ask, opened.clusters):
            raise _refused(
                f"the lab forbids this, whatever is granted: never {never}. Change the brief, or ask an admin."
            )
        if over := authority.over_ceiling(ask, floor.lab, floor.ledger, time.time()):
            raise _refused(f"{over}. Lower the budget, or wait: it starts when other campaigns have given enough back.")
        grant = authority.granting(ask, owner, floor.lab, floor.ledger, time.time())
        approver = authority.approver(ask, floor.ledger) or standing_approver
        if isinstance(grant, Grant):
            return self._open(opened, ask, grant, standing_approver)
        if approver or not floor.lab.needs_approval:
            return self._open(opened, ask, None, approver)
        await self._ask(opened, ask, grant)
        return None

    def _open(self, opened: events.Opened, ask: authority.Ask, grant: Grant | None, approver: str | None) -> Workplace:
        floor, brief_hash = self._floor, authority.brief_hash(ask.brief)
        floor.ledger.draws[ask.address] = Draw(
            owner=ask.owner,
            amount=authority.amount(ask.brief),
            brief=brief_hash,
            grant=grant.key if grant else None,
            approved_by=approver,
        )
        floor.books.save()
        terms = "as a standing campaign" if opened.period else f"as {brief_hash}"
        why = f"approved by {approver} {terms}" if approver else "within a grant" if grant else ""
        attempts = opened.most_attempts if not grant or grant.resumes is None else grant.resumes + 1
        opened = opened.model_copy(update={"permission": why, "most_attempts": attempts})
        self.held_back = False
        folder = self._address.record(floor.premises.storage(ask.cluster))
        return floor.add(self._address, Record.open(folder, opened, floor.redact))

    async def _ask(self, opened: events.Opened, ask: authority.Ask, reasons: list[str]) -> None:
        """One card for each brief, and another only if that one was tampered with."""
        floor, thread, brief_hash = self._floor, self._thread, authority.brief_hash(ask.brief)
        cards = floor.ledger.cards.setdefault(ask.address, [])
        if not (shown := cards and cards[-1].brief == brief_hash and untouched(cards[-1], thread.everything)):
            card = pages.plan_card(opened, floor.lab, floor.sites[ask.cluster], brief_hash, reasons)
            shown = await thread.post(f"card:{len(cards)}:{brief_hash}", card)
            cards.append(Card(comment=shown.id, at=shown.at, digest=shown.digest, brief=brief_hash))
            floor.books.save()
        await self._show("awaiting-approval", pages.awaiting_approval(brief_hash, shown.at), opened.brief.kind)
        await self._listener.before_start()

    async def _show(self, state: str, status: str, kind: str | None = None) -> None:
        await self._thread.put(STATUS, status)
        await self._thread.label(state, kind)


def _refused(message: str) -> Refused:
    return Refused([Problem("issue", None, "", message)])
