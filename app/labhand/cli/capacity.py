import time
from typing import Any

import click

from labhand.cli import common, remote
from labhand.reading.problems import Fault

_CLUSTER = ("name", "kind", "partition", "running", "queued", "waiting")


@click.command()
@remote.repo_option
@common.json_option
def capacity(repo: str | None, as_json: bool) -> None:
    """Show the lab's clusters, campaigns and ceilings.

    They come from the board in $LABHAND_CONTROL, or else in the owner's labhand-control.
    """
    from labhand.client import address
    from labhand.client.board import Board
    from labhand.client.hub import Hub

    with common.refusals(as_json):
        repository, hub = address.current_repository(repo), Hub()
        board = Board.of(hub, (repository or hub.login).partition("/")[0])
        if not board.issue:
            way_out = "Set LABHAND_CONTROL to your lab's control repository; a lab without one has no board."
            raise Fault(board.trouble or f"{board.control} has no board that you can see. {way_out}")
        try:
            parts = [_described(one) for one in board.coordinators] or ["No coordinator has reported yet."]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise Fault(board.upgrade() or f"The board's data cannot be read. See {board.issue['html_url']}") from None
    result = {"board": board.issue["html_url"], "coordinators": board.coordinators}
    remote.finish(result, "\n\n".join([*parts, board.issue["html_url"]]), [board.upgrade()], as_json)


def _described(data: dict[str, Any]) -> str:
    at = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(data["updated"]))
    clusters = [["-" if one[key] in (None, "") else one[key] for key in _CLUSTER] for one in data["clusters"]]
    campaigns = [
        (f"{one['repository']}#{one['issue']}", one["state"], one["owner"], one["title"]) for one in data["campaigns"]
    ]
    ceilings = [
        (name, f"{round(one['used'], 2):,.10g} of {one['limit']:,.10g}") for name, one in data["ceilings"].items()
    ]
    tables: dict[tuple[str, ...], list[Any]] = {
        ("cluster", *_CLUSTER[1:]): clusters,
        ("ceiling", "used"): ceilings,
        ("campaign", "state", "owner", "title"): campaigns,
    }
    shown = (remote.table([head, *rows], "  ") for head, rows in tables.items() if rows)
    return "\n\n".join([f"{data['name']} (labhand {data['version']}), as of {at}", *shown])
