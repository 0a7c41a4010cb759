"""Following a campaign until it needs a person, or is over."""

import time
from collections.abc import Callable

from labhand.client import campaign
from labhand.client.campaign import NEEDS_A_PERSON, OVER, SUBMITTED, Look
from labhand.client.hub import Hub, HubError

SETTLING = 1.0  # seconds; the label changes a moment before the status comment


def watch(
    hub: Hub, seen: Look, interval: float, until: float, show: Callable[[Look], None], say: Callable[[str], None]
) -> Look:
    """Shows each change, and outlasts GitHub's outages. `until` is on the monotonic clock."""
    settled, down = seen.state in OVER, False  # just after a /resume, the label still says paused
    while not (is_at_rest(seen) and settled) and (left := until - time.monotonic()) > 0:
        show(seen)
        time.sleep(min(SETTLING if is_at_rest(seen) and not down else interval, interval, left))
        try:
            now = campaign.look(hub, seen.address)
        except HubError as error:
            if not error.is_unclear:
                raise
            if not down:
                say(f"Still watching, though GitHub cannot be read. {error}")
            down = True
        else:
            seen, settled, down = now, now == seen, False
    return seen


def is_at_rest(seen: Look) -> bool:
    return seen.state in OVER + NEEDS_A_PERSON or (seen.state == SUBMITTED and not seen.is_open)
