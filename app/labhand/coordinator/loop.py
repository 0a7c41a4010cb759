"""The loop: record what the rules decide, then carry out every intent that has no outcome yet.

A restart needs no code of its own. The intents are still open in the state, and each effect looks before it acts.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from random import Random, SystemRandom
from typing import Protocol

import structlog

from labhand import kinds, waiting
from labhand.coordinator import tidying
from labhand.coordinator.glimpses import Glimpses
from labhand.coordinator.merging import Merging
from labhand.coordinator.monitoring import Monitoring
from labhand.coordinator.reconnection import Reconnection
from labhand.coordinator.runs import Runs
from labhand.coordinator.trials import Trials
from labhand.coordinator.turns import Turns
from labhand.coordinator.workplace import Workplace
from labhand.record import events
from labhand.rules import runs
from labhand.store.lease import LeaseLost

TICK = 1.0  # seconds; deadlines and back-offs are noticed this late at most
RETRY = 30.0

Action = Callable[[], Awaitable[None]]
log = structlog.get_logger()


class Effect(Protocol):
    def intents(self) -> Iterator[tuple[str, Action]]:
        """Each open intent's stable key, which also reads as a description, and how to carry it out."""


async def drive(place: Workplace, until: Callable[[], bool]) -> None:
    """Cancelling this leaves jobs running and the record whole."""
    rng, changed = SystemRandom(), place.nudge
    effects: list[Effect] = [
        Runs(place),
        Trials(place),
        Turns(place),
        Merging(place),
        Glimpses(place),
        Monitoring(place),
        Reconnection(place),
    ]
    tasks: dict[str, asyncio.Task[None]] = {}
    try:
        while True:
            while step := _admitted_step(place, rng):
                place.emit(step)
            changed.clear()
            place.record.sync()
            if until():
                break
            intents = {key: action for effect in effects for key, action in effect.intents()}
            for key in [key for key, task in tasks.items() if task.done() and key not in intents]:
                tasks.pop(key).result()
            for key, action in intents.items():
                if key not in tasks:
                    tasks[key] = asyncio.create_task(_persist(place, key, action))
            await waiting.until(changed, TICK)
    finally:
        await waiting.cancel(tasks.values())
    if place.campaign.ended:
        await tidying.after(place)


def _admitted_step(place: Workplace, rng: Random) -> events.Event | None:
    now = place.record.clock()
    if not (step := kinds.next_step(place.campaign, now, rng)):
        return None
    is_crowded = isinstance(step, events.TurnStarted) and len(place.campaign.playing) >= place.lab.turns.at_once
    admitted = None if is_crowded else place.admit(step)
    if not admitted and isinstance(step, events.TurnStarted):  # jobs need not wait for a turn
        return (run := runs.admit(place.campaign, now)) and place.admit(run)
    return admitted


async def _persist(place: Workplace, key: str, action: Action) -> None:
    """An effect that breaks is never dropped: the campaign pauses with the reason, and the effect is tried again."""
    while True:
        try:
            await place.secure()
            return await action()
        except LeaseLost:
            return None  # the host is stopping for the same reason
        except Exception as error:
            is_cut = isinstance(error, ConnectionError)
            log.warning(
                "effect failed", campaign=place.campaign.opened.id, effect=key, error=str(error), exc_info=not is_cut
            )
            if not (place.campaign.pause or place.campaign.conclusion):
                with contextlib.suppress(OSError):  # a full disk cannot take this event either
                    until: events.Until = "connection" if is_cut else "resumed"
                    place.emit(events.Paused(reason=f"labhand could not {key}: {error}", until=until))
            await asyncio.sleep(RETRY)
