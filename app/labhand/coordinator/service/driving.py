"""Keeps a campaign's loop going for as long as its cluster is held."""

import asyncio
import contextlib
from collections.abc import Callable

import structlog

from labhand import waiting
from labhand.coordinator import loop
from labhand.coordinator.service.premises import Premises
from labhand.coordinator.workplace import Workplace
from labhand.record import events
from labhand.store.lease import LeaseLost

log = structlog.get_logger()


async def drive(place: Workplace, premises: Premises, on_failure: Callable[[], None]) -> None:
    """Without the lease nothing is done. Taking it up again is the same as a restart."""
    campaign = place.campaign
    home, *others = map(premises.storage, campaign.opened.clusters)
    while True:
        await home.until_present()
        try:
            if campaign.pause and campaign.pause.until == "connection" and not any(one.absence for one in others):
                place.emit(events.Resumed())  # before its owner is told of the same outage again
            await waiting.first(loop.drive(place, until=lambda: campaign.is_at_rest), home.until_away())
        except LeaseLost:
            return
        except Exception as error:
            log.exception("campaign's loop failed", campaign=campaign.opened.id)
            on_failure()
            if not (isinstance(error, OSError) or campaign.pause or campaign.conclusion):  # a full disk passes
                with contextlib.suppress(OSError, LeaseLost):
                    place.emit(events.Paused(reason=f"labhand itself failed, and its log has more: {error!r}."))
            await asyncio.sleep(loop.RETRY)
        if campaign.is_at_rest:  # unless a review reopened it meanwhile
            return
