"""The clusters that a service holds, and the campaigns that are running on them. None of this needs GitHub."""

import asyncio
import math
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import structlog

from labhand import waiting
from labhand.agents.host import AgentHost
from labhand.coordinator import loop
from labhand.coordinator.service.driving import drive
from labhand.coordinator.service.premises import Premises
from labhand.coordinator.workplace import Workplace
from labhand.lab import Lab
from labhand.lab.authority import Never
from labhand.reading.problems import Fault
from labhand.record import events
from labhand.record.ledger import Amount, Draw, Ledger
from labhand.record.state import Campaign
from labhand.rules import authority, sharing
from labhand.store import record as records
from labhand.store.ledger import LedgerFile
from labhand.store.record import Record
from labhand.store.redaction import Redactor
from labhand.store.storage import CAMPAIGNS, RECORD, SETTLED, Storage

log = structlog.get_logger()


@dataclass(frozen=True)
class Address:
    """A campaign's issue. The repository goes by its id, which a new name does not change."""

    repository: int
    issue: int

    def __str__(self) -> str:
        return f"{self.repository}-{self.issue}"

    def record(self, storage: Storage) -> Path:
        return storage.folder / CAMPAIGNS / str(self) / RECORD

    def settled(self, storage: Storage) -> Path:
        """Present once there is nothing left to run, push or show, so that start-up can pass the campaign by."""
        return self.record(storage).with_name(SETTLED)


class Floor:
    def __init__(self, lab: Lab, premises: Premises, redact: Redactor) -> None:
        self.lab, self.premises, self.redact = lab, premises, redact
        self.sites = {name: access.site for name, access in premises.clusters.items()}
        self.campaigns: dict[Address, Workplace] = {}
        self.last_turn_at = self.until = math.inf  # of a shift
        self._agents = AgentHost()
        self._drivers: dict[Address, asyncio.Task[None]] = {}
        self._wanting_turns: dict[Address, float] = {}  # in the order that they asked, with when they last did
        self._resuming: list[asyncio.Task[None]] = []
        self._failed_at: dict[Address, float] = {}  # when each campaign's loop last failed

    @property
    def trouble(self) -> str:
        """A loop that fails is started again after a wait, and one that is still broken fails again at once."""
        failing = sum(time.monotonic() < at + 2 * loop.RETRY for at in self._failed_at.values())
        return f"failing for {failing} of {len(self.campaigns)} campaigns" if failing else ""

    @property
    def books(self) -> LedgerFile:
        return self.premises.books

    @property
    def ledger(self) -> Ledger:
        return self.books.ledger

    def storage(self, place: Workplace) -> Storage:
        return self.premises.storage(place.campaign.opened.cluster)

    def resume_all(self) -> None:
        """Those of a cluster that is away follow when it is back."""
        self._resuming = [asyncio.create_task(self._resume(storage)) for storage in self.premises.storages]

    def is_settled(self, address: Address) -> bool:
        return any(address.settled(storage).exists() for storage in self.premises.storages)

    async def find(self, address: Address) -> Workplace | None:
        for storage in self.premises.present if address not in self.campaigns else ():
            await storage.recall(str(address))
            if place := self.load(address, storage):
                return place
        return self.campaigns.get(address)

    async def find_on(self, cluster: str, address: Address) -> Workplace | None:
        """Raises `Away`, since only the cluster can say that it has no such campaign."""
        (storage := self.premises.storage(cluster)).require()
        await storage.recall(str(address))
        return self.load(address, storage)

    def load(self, address: Address, storage: Storage) -> Workplace | None:
        if address not in self.campaigns and (campaign := records.load(address.record(storage))):
            return self.add(address, Record(address.record(storage), campaign, self.redact))
        return self.campaigns.get(address)

    def add(self, address: Address, record: Record) -> Workplace:
        premises, home = self.premises, record.campaign.opened.cluster
        if gone := next((name for name in record.campaign.opened.clusters if name not in self.sites), None):
            raise Fault(
                f"This campaign runs on cluster {gone}, which this coordinator no longer has. Put its file back."
            )
        code, storage = premises.code(home, address.repository), premises.storage(home)
        address.settled(storage).unlink(missing_ok=True)
        storage.follow(str(address))
        admit = partial(self._admit, address)
        place = Workplace(record, code, self.lab, premises.clusters, self._agents, storage.lease, admit, self.until)
        place.secure = storage.secure_patiently
        place.observers += [self._freed, lambda _: storage.follow(str(address))]
        self.campaigns[address] = place
        log.info("campaign taken up", campaign=record.campaign.opened.id, issue=str(address), seq=record.campaign.seq)
        return place

    def start(self, address: Address) -> None:
        if address not in self._drivers or self._drivers[address].done():
            driving = drive(self.campaigns[address], self.premises, partial(self._note_failure, address))
            self._drivers[address] = asyncio.create_task(driving)

    def account(self, address: Address, *, settled: bool = False) -> None:
        """Brings the campaign's line in the ledger up to date."""
        campaign = self.campaigns[address].campaign
        held = authority.held(campaign)
        draw = self.ledger.draws.setdefault(str(address), Draw(owner=campaign.opened.origin.owner, amount=held))
        if settled:
            draw.amount = Amount(**campaign.spent.cost.model_dump(), usd=campaign.spent.usd)
            draw.settled_at = campaign.ended_at
            draw.failed = bool(campaign.conclusion and campaign.conclusion.state == "failed" and not campaign.pull)
            self.ledger.cards.pop(str(address), None)
        elif draw.settled_at is None:
            draw.amount = held
        self.books.save()

    def settle(self, address: Address) -> None:
        self.account(address, settled=True)
        storage = self.storage(self.campaigns.pop(address))
        address.settled(storage).touch()
        storage.follow(str(address))
        self._drivers.pop(address, None)
        log.info("campaign settled", issue=str(address))

    def unended(self) -> list[Campaign]:
        return [place.campaign for place in self.campaigns.values() if not place.campaign.is_at_rest]

    def forbidding(self, ask: authority.Ask, pool: tuple[str, ...]) -> Never | None:
        nevers = (authority.forbidding(replace(ask, cluster=name), self.lab, self.ledger) for name in pool)
        return next(filter(None, nevers), None)

    async def stop(self) -> None:
        await waiting.cancel([*self._resuming, *self._drivers.values()])
        await self._agents.close()
        for place in self.campaigns.values():
            place.record.sync()

    def _note_failure(self, address: Address) -> None:
        self._failed_at[address] = time.monotonic()

    def _admit(self, address: Address, step: events.Event) -> events.Event | None:
        """What no campaign can decide alone: nevers, shared slots, and turns."""
        if not isinstance(step, events.RunAdmitted | events.TurnStarted):
            return step
        campaign = self.campaigns[address].campaign
        ask = authority.Ask(str(address), campaign.opened.origin.owner, campaign.opened.cluster, campaign.brief)
        if never := self.forbidding(ask, campaign.opened.clusters):
            return events.Paused(reason=f"The lab now forbids this: never {never}.")
        if isinstance(step, events.RunAdmitted):
            return step if sharing.may_take_slot(campaign, self.unended(), self.lab.ceilings, time.time()) else None
        return step if self._may_take_turn(address) else None

    def _may_take_turn(self, address: Address) -> bool:
        """First come, first served. A loop asks at every tick, so one that has not lately no longer wants a turn."""
        now = time.time()
        self._wanting_turns[address] = now
        self._wanting_turns = {one: at for one, at in self._wanting_turns.items() if at > now - 3 * loop.TICK}
        free = self.lab.turns.at_once - sum(len(campaign.open_turns) for campaign in self.unended())
        if now >= self.last_turn_at or list(self._wanting_turns).index(address) >= free:
            return False
        del self._wanting_turns[address]
        return True

    def _freed(self, event: events.Event) -> None:
        ceilings = self.lab.ceilings
        slot = isinstance(event, events.RunEnded | events.RunAdmitted) and (ceilings.lab.slots or ceilings.person.slots)
        if slot or (isinstance(event, events.TurnEnded) and self._wanting_turns):
            for place in self.campaigns.values():
                place.nudge.set()

    async def _resume(self, storage: Storage) -> None:
        await storage.until_present()
        for folder in (storage.folder / CAMPAIGNS).glob("[0-9]*-[0-9]*"):
            try:
                address = Address(*map(int, folder.name.split("-")))
                if not address.settled(storage).exists() and self.load(address, storage):
                    self.start(address)
            except (Fault, OSError, ValueError) as fault:  # one damaged record stops no other campaign
                log.error("campaign cannot be resumed", campaign=folder.name, error=str(fault))
