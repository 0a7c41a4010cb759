"""The clusters that a service holds, and the campaigns that are running on them. None of this needs GitHub."""

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import structlog

from cluster_runner.cluster import connect
from cluster_runner.site import Site
from labhand import waiting
from labhand.agents.host import AgentHost
from labhand.coordinator import loop
from labhand.coordinator.workplace import Workplace
from labhand.lab import Lab
from labhand.reading.problems import Fault
from labhand.store import record as records
from labhand.store.code import Code
from labhand.store.lease import Lease, LeaseLost
from labhand.store.record import Record
from labhand.store.redaction import Redactor

log = structlog.get_logger()


@dataclass(frozen=True)
class Address:
    """A campaign's issue. The repository goes by its id, which a new name does not change."""

    repository: int
    issue: int

    def folder(self, site: Site) -> Path:
        return site.root / "campaigns" / f"{self.repository}-{self.issue}"

    def record(self, site: Site) -> Path:
        return self.folder(site) / "record"

    def settled(self, site: Site) -> Path:
        """Present once there is nothing left to run, push or show, so that start-up can pass the campaign by."""
        return self.folder(site) / "settled"


def code_of(site: Site, repository: int) -> Code:
    return Code(site.root / "repositories" / f"{repository}.git").create()


class Floor:
    def __init__(self, lab: Lab, redact: Redactor) -> None:
        self.lab, self.redact = lab, redact
        self.campaigns: dict[Address, Workplace] = {}
        self._leases = {site.root: Lease(site.root) for site in lab.clusters.values()}
        self._clusters = {name: connect(site) for name, site in lab.clusters.items()}
        self._agents = AgentHost()
        self._drivers: dict[Address, asyncio.Task[None]] = {}

    def take(self) -> None:
        for lease in self._leases.values():
            lease.acquire()

    async def keep_leases(self) -> None:
        await waiting.first(*(lease.keep() for lease in self._leases.values()))

    def resume_all(self) -> None:
        for address in set(self._unsettled()):
            try:
                if self.load(address):
                    self.start(address)
            except Fault as fault:  # one damaged record stops no other campaign
                log.error("campaign cannot be resumed", issue=address.issue, error=str(fault))

    def is_settled(self, address: Address) -> bool:
        return any(address.settled(site).exists() for site in self.lab.clusters.values())

    def load(self, address: Address) -> Workplace | None:
        for site in self.lab.clusters.values() if address not in self.campaigns else ():
            if campaign := records.load(address.record(site)):
                return self.add(address, Record(address.record(site), campaign, self.redact))
        return self.campaigns.get(address)

    def add(self, address: Address, record: Record) -> Workplace:
        site = self.site(record.campaign.opened.cluster)
        code, cluster, lease = code_of(site, address.repository), self._clusters[site.name], self._leases[site.root]
        address.settled(site).unlink(missing_ok=True)
        self.campaigns[address] = Workplace(record, code, self.lab, site, cluster, self._agents, lease)
        return self.campaigns[address]

    def site(self, name: str) -> Site:
        if name not in self.lab.clusters:
            raise Fault(f"This campaign runs on cluster {name}, which the lab no longer has. Put its file back.")
        return self.lab.clusters[name]

    def start(self, address: Address) -> None:
        if address not in self._drivers:
            self._drivers[address] = asyncio.create_task(_drive(self.campaigns[address]))

    def settle(self, address: Address) -> None:
        address.settled(self.campaigns.pop(address).site).touch()
        self._drivers.pop(address, None)

    async def stop(self) -> None:
        await waiting.cancel(self._drivers.values())
        await self._agents.close()
        for cluster in self._clusters.values():
            await cluster.close()
        for place in self.campaigns.values():
            place.record.sync()

    def release(self) -> None:
        for lease in self._leases.values():
            with contextlib.suppress(OSError):
                lease.release()

    def _unsettled(self) -> Iterator[Address]:
        for site in self.lab.clusters.values():
            for folder in (site.root / "campaigns").glob("[0-9]*-[0-9]*"):
                if not (address := Address(*map(int, folder.name.split("-")))).settled(site).exists():
                    yield address


async def _drive(place: Workplace) -> None:
    while True:
        try:
            return await loop.drive(place, until=lambda: place.campaign.ended)
        except LeaseLost:
            return None
        except Exception:
            log.exception("campaign's loop failed", campaign=place.campaign.opened.id)
            await asyncio.sleep(loop.RETRY)
