import math
import sys
import time
from typing import TYPE_CHECKING

import click

from labhand.cli import common, remote

if TYPE_CHECKING:
    from labhand.client.campaign import Look


@click.command(epilog=remote.ISSUE_HELP)
@remote.issue_argument
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Give up watching after this long.")
@click.option(
    "--interval", type=click.FloatRange(min=0.1), default=5, show_default=True, metavar="SECONDS", help="Between looks."
)
@remote.repo_option
@common.json_option
def watch(issue: str, timeout: float | None, interval: float, repo: str | None, as_json: bool) -> None:
    """Follow a campaign until it needs a person, or is over.

    Exit status 1 means that it came to rest without a result, or with incomplete runs of a sweep.
    """
    from labhand.client import watching

    shown = ""

    def show(seen: "Look") -> None:
        nonlocal shown
        news = " ".join(" ".join(seen.status.split("\n\n")[:2]).split()) or "No coordinator has answered yet."
        if news != shown:
            common.say(f"{time.strftime('%H:%M:%S')} {news}")
        shown = news

    until = time.monotonic() + (math.inf if timeout is None else timeout)
    try:
        with common.refusals(as_json):
            seen, board = remote.find(issue, repo)
            seen = watching.watch(board.hub, seen, interval, until, show, common.say)
            whole = remote.show_campaign(seen, board, as_json).get("verdict") != "incomplete"
    except KeyboardInterrupt:
        common.say("No longer watching. The campaign goes on.")
        sys.exit(common.INTERRUPTED)
    sys.exit(common.FAILED if watching.is_at_rest(seen) and not (whole and seen.state in ("done", "in-review")) else 0)
