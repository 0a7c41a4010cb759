import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labhand.cli import common
from labhand.reading.problems import Problem, Refused

if TYPE_CHECKING:
    from labhand.local.state_folder import StateFolder
    from labhand.record.state import Campaign


@click.command()
@click.argument("target", metavar="[BRIEF | DIR]", type=Path, default="BRIEF.md")
@click.option("--state", "state_folder", type=Path, metavar="DIR", help="Where the campaign is kept.")
@common.json_option
def status(target: Path, state_folder: Path | None, as_json: bool) -> None:
    """Show how a campaign of `labhand run` stands."""
    from labhand.local.state_folder import MARK, StateFolder
    from labhand.store import record

    state = StateFolder.of(common.brief_file(target), target if (target / MARK).exists() else state_folder)
    with common.refusals(as_json):
        if not (campaign := record.load(state.record)):
            message = "no campaign has been started from here. Give the brief or the --state that `labhand run` got."
            raise Refused([Problem(str(state_folder or target), None, "", message)])
    print_status(state, campaign, as_json)


def print_status(state: "StateFolder", campaign: "Campaign", as_json: bool) -> None:
    from labhand.views import render, text
    from labhand.views.status import incomplete

    summary = state.status(campaign)
    apply = shlex.join(["git", "-C", campaign.opened.origin.project, "apply", str(summary["patch"])])
    facts = {"campaign": campaign, "summary": summary, "apply": apply, "incomplete": incomplete(campaign)}
    words = text.printable(render.render("terminal/result.txt", **facts))
    if as_json:
        common.print_json(summary)
    if not as_json or summary["state"] in ("failed", "paused"):
        click.echo(words, nl=False, err=as_json)
