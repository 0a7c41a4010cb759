"""Starts and stops the service, and knows how well it is."""

import asyncio
import signal
from collections.abc import Coroutine
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import structlog

from labhand import waiting
from labhand.coordinator.service.floor import Floor
from labhand.coordinator.service.premises import Premises
from labhand.coordinator.service.settings import Listening, Settings
from labhand.coordinator.service.shift import Shift
from labhand.coordinator.service.watches import Watches
from labhand.coordinator.workplace import redactor
from labhand.github import api, identity
from labhand.store.replica.fence import Overtaken
from labhand.store.storage import RECORD_KEY

if TYPE_CHECKING:
    from labhand.github.webhooks import Hint

LAST_WORDS = 20  # seconds that the last pushes may take

log = structlog.get_logger()


async def serve(settings: Settings) -> None:
    """Returns on SIGTERM or SIGINT, or at a shift's end, with jobs still running for the next coordinator."""
    host = _Host(settings)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, host.stopping.set)
    await waiting.first(*([host.listen(settings.listening)] if settings.listening else []), host.run())
    log.info("stopped")


class _Host:
    def __init__(self, settings: Settings) -> None:
        self.stopping, self._settings = asyncio.Event(), settings
        self._floor: Floor | None = None
        self._watches: Watches | None = None

    async def run(self) -> None:
        is_first = True
        while not self.stopping.is_set():
            premises = Premises(self._settings.sites, self._settings.state)
            try:
                await self._hold(premises, is_first)
                return
            except Overtaken as overtaken:
                log.warning("starting afresh from the clusters' storage", reason=str(overtaken))
            finally:
                self._floor = self._watches = None
                await premises.leave()
            is_first = False
            await asyncio.sleep(1)

    def listen(self, where: Listening) -> Coroutine[Any, Any, None]:
        from labhand.coordinator.service import endpoints
        from labhand.github import webhooks

        listener, spool = endpoints.bind(where.host, where.port), self._settings.state / "webhooks"
        routes = [webhooks.routes(where.secret, spool, self._hint)] if where.secret else []
        log.info("listening", port=where.port, webhooks="taken" if routes else "off: no LABHAND_WEBHOOK_SECRET")
        return endpoints.serve(listener, self._troubles, *routes)

    def _troubles(self) -> dict[str, str]:
        """In fixed words, since the port may face the internet. The log has the names and the causes."""
        return {
            "loop": self._floor.trouble if self._floor else "not started",
            "lease": self._floor.premises.trouble if self._floor else "not held",
            "github": self._watches.trouble if self._watches else "not asked yet",
        }

    def _hint(self, hint: "Hint") -> None:
        if self._watches:  # which look at everything as they start
            self._watches.hint(hint)

    async def _hold(self, premises: Premises, is_first: bool) -> None:
        settings = self._settings
        floor = Floor(settings.lab, premises, redactor(settings.lab))
        shift = Shift(floor, settings.shift) if settings.shift else None
        await waiting.first(shift.take_over() if shift else premises.take(patient=not is_first), self.stopping.wait())
        if not self.stopping.is_set():
            self._floor = floor
            log.info("started", version=version("labhand"), clusters=list(floor.sites))
            await waiting.first(premises.keep(), self._work(floor, shift))

    async def _work(self, floor: Floor, shift: Shift | None) -> None:
        settings, stopping, premises = self._settings, self.stopping, floor.premises
        credentials = settings.credentials
        if not (credentials.given_record_key or (premises.folder / RECORD_KEY).exists()):  # a cluster may have it
            await waiting.first(stopping.wait(), *(storage.until_present() for storage in premises.storages))
        if stopping.is_set():
            return
        record_key = credentials.record_key(premises.folder)
        floor.redact = redactor(settings.lab, [record_key, credentials.secret])
        floor.resume_all()
        async with api.client(credentials.api_url) as github:
            who = identity.of(github, credentials, settings.lab, floor.books.folder / "sent")
            watches = self._watches = Watches(settings, floor, who, record_key)
            works: list[Coroutine[Any, Any, object]] = [watches.run(), stopping.wait()]
            works += [shift.wait_for_end(lambda: watches.is_resting)] if shift else []
            try:
                await waiting.first(*works)
            finally:
                await floor.stop()
            log.info("handing over", campaigns=len(floor.unended()))
            await waiting.first(asyncio.sleep(LAST_WORDS), watches.finish(bool(shift and shift.needs_successor)))
