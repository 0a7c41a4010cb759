"""The clusters that a service holds: the way to each, its storage, and the ledger that they share."""

import asyncio
import contextlib
import hashlib
from pathlib import Path

from cluster_runner.site import Site
from labhand import waiting
from labhand.coordinator.access import Access
from labhand.reading.problems import Fault
from labhand.store.code import Code
from labhand.store.ledger import LedgerFile
from labhand.store.replica import Replica
from labhand.store.storage import LAB, Away, Storage, code_path


def root_name(site: Site) -> str:
    """Clusters that share a root share this."""
    return hashlib.sha256(f"{site.ssh}:{site.root}".encode()).hexdigest()[:12]


def _acquire(storage: Storage) -> None:
    try:
        storage.lease.acquire()
    except OSError as error:
        raise Fault(f"The lease in {storage.folder} cannot be written: {error}. Mend that, and start again.") from None


class Premises:
    def __init__(self, sites: list[Site], state: Path) -> None:
        self.clusters = {site.name: Access(site, state / "roots" / root_name(site)) for site in sites}
        self._by_root: dict[str, Storage] = {}
        for access in sorted(self.clusters.values(), key=lambda access: bool(access.remote)):
            folder, root, remote = access.here(access.site.root), access.site.root, access.remote
            storage = Replica(folder, remote.link, root) if remote else Storage(folder)
            self._by_root.setdefault(root_name(access.site), storage)
        self.storages = list(self._by_root.values())
        self.folder = self.storages[0].folder  # for what is the whole lab's

    def storage(self, cluster: str) -> Storage:
        return self._by_root[root_name(self.clusters[cluster].site)]

    @property
    def present(self) -> list[Storage]:
        return [storage for storage in self.storages if not storage.absence]

    @property
    def trouble(self) -> str:
        unheld = sum(bool(storage.absence) or not storage.lease.is_held for storage in self.storages)
        return f"not held on {unheld} of {len(self.storages)} roots" if unheld else ""

    def code(self, cluster: str, repository: int) -> Code:
        return Code(self.storage(cluster).folder / code_path(repository)).create()

    async def take(self, *, patient: bool = False) -> None:
        """A cluster that cannot be reached is taken later, by `keep`."""
        try:
            for storage in self.storages:
                _acquire(storage)
            self.books = LedgerFile(self.folder / LAB)
            connecting = (storage.connect(self.books, patient=patient) for storage in self.storages)
            for error in filter(None, await asyncio.gather(*connecting, return_exceptions=True)):
                raise error
        except Fault:
            await self._release()
            raise

    async def keep(self) -> None:
        await waiting.first(*(storage.keep() for storage in self.storages))

    async def secure(self) -> None:
        """On each cluster that is there."""
        for storage in self.present:
            with contextlib.suppress(Away):
                await storage.secure()

    async def leave(self) -> None:
        await self._release()
        await asyncio.gather(*(access.aclose() for access in self.clusters.values()))

    async def _release(self) -> None:
        await asyncio.gather(*(storage.release() for storage in self.storages))
