"""Ways to wait that asyncio leaves to its callers."""

import asyncio
import contextlib
from collections.abc import Coroutine, Iterable
from typing import Any


async def until(flag: asyncio.Event, seconds: float | None) -> None:
    """Until the flag is set, or for so long."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await flag.wait()


async def first(*works: Coroutine[Any, Any, object]) -> None:
    """Runs them together until one ends or raises, and cancels the rest."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        await cancel(tasks)


async def cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
