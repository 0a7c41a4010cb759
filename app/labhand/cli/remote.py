"""What the commands that go through GitHub share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import click

from labhand.cli import common

if TYPE_CHECKING:
    from labhand.client.board import Board
    from labhand.client.campaign import Look

issue_argument = click.argument("issue")
repo_option = click.option(
    "-R", "--repo", metavar="OWNER/NAME", envvar="GH_REPO", help="The repository, if not the one that is cloned here."
)
ISSUE_HELP = "ISSUE is a number, OWNER/NAME#NUMBER, or a URL."

_NEXT = {
    "submitted": "No coordinator has answered yet. The lab has to cover this repository, and its author be a member.",
    "awaiting-approval": "It starts when someone who may approve it comments /approve.",
    "paused": "To carry on: labhand resume {campaign}",
    "in-review": "The report and the receipts: labhand pull {campaign}",
    "done": "The report and the receipts: labhand pull {campaign}",
}


def names_issue(typed: str) -> bool:
    return bool(re.search(r"^#?[0-9]+$|#[0-9]+$|^https?://|/issues/[0-9]+$", typed))


def find(issue: str, repo: str | None) -> tuple["Look", "Board"]:
    from labhand.client import address, campaign
    from labhand.client.board import Board
    from labhand.client.hub import Hub

    place, hub = address.issue(issue, repo), Hub()
    return campaign.look(hub, place), Board.of(hub, place.repository.partition("/")[0])


def finish(result: Mapping[str, object], words: str, notes: Iterable[str], as_json: bool) -> None:
    """All that came from GitHub is printed here, without control characters. Notes go to standard error."""
    from labhand.setup import install_skill
    from labhand.views.text import printable

    notes = [printable(note) for note in (*notes, install_skill.outdated()) if note]
    if as_json:
        common.print_json({**result, "notes": notes})
    elif words:
        click.echo(printable(words).encode(errors="replace").decode())
    for note in notes:
        common.say(note)


def show_campaign(seen: "Look", board: "Board", as_json: bool) -> dict[str, object]:
    from labhand.client import campaign

    summary = campaign.summary(board.hub, seen)
    parts = [
        f"{seen.address} {summary['state']}{'' if seen.is_open else ', closed'}: {seen.title}\n{seen.url}",
        seen.status,
        summary["pull_request"] and f"Review it at {summary['pull_request']}",
        _NEXT.get(str(summary["state"]), "").format(campaign=seen.address) if seen.is_open else "",
    ]
    finish(summary, "\n\n".join(filter(None, parts)), [board.upgrade()], as_json)
    return summary


def table(rows: Sequence[Sequence[object]], indent: str = "") -> str:
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
