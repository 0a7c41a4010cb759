import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from labhand.cli import common, remote
from labhand.reading.problems import Problem, Refused

if TYPE_CHECKING:
    from labhand.local.state_folder import StateFolder
    from labhand.record.state import Campaign


@click.command(epilog=remote.ISSUE_HELP)
@click.argument("target", metavar="[ISSUE | BRIEF | DIR]", required=False)
@click.option("--state", "state_folder", type=Path, metavar="DIR", help="Where `labhand run` keeps the campaign.")
@remote.repo_option
@common.json_option
def status(target: str | None, state_folder: Path | None, repo: str | None, as_json: bool) -> None:
    """Show how a campaign stands, on GitHub or of `labhand run`.

    With no argument and no campaign of `labhand run` here, list the repository's campaigns.
    """
    asked_for_list = click.get_current_context().get_parameter_source("repo") is ParameterSource.COMMANDLINE
    with common.refusals(as_json):
        if target and remote.names_issue(target) and not state_folder:
            remote.show_campaign(*remote.find(target, repo), as_json)
        elif target or state_folder:
            if not _show_local(Path(target or "BRIEF.md"), state_folder, as_json):
                raise _nothing_at(state_folder or target)
        elif asked_for_list or not _show_local(Path("BRIEF.md"), None, as_json):
            _list(repo, as_json)


def _show_local(target: Path, state_folder: Path | None, as_json: bool) -> bool:
    from labhand.local.state_folder import MARK, StateFolder
    from labhand.store import record

    state = StateFolder.of(common.brief_file(target), target if (target / MARK).exists() else state_folder)
    if campaign := record.load(state.record):
        print_status(state, campaign, as_json)
    return campaign is not None


def _list(repo: str | None, as_json: bool) -> None:
    from labhand.client import address, campaign
    from labhand.client.board import Board
    from labhand.client.hub import Hub

    if not (repository := address.current_repository(repo)):
        raise _nothing_at("BRIEF.md")
    hub = Hub()
    found = campaign.listed(hub, repository)
    rows = [(one["campaign"], one["state"], one["owner"], one["title"]) for one in found]
    words = remote.table(rows) or f"{repository} has no campaigns. To start one: labhand submit"
    remote.finish({"campaigns": found}, words, [Board.of(hub, repository.partition("/")[0]).upgrade()], as_json)


def _nothing_at(place: object) -> Refused:
    message = (
        "no campaign has been started from here. Give the brief or the --state that `labhand run` got; "
        "or for GitHub, an issue or -R OWNER/NAME."
    )
    return Refused([Problem(str(place), None, "", message)])


def print_status(state: "StateFolder", campaign: "Campaign", as_json: bool) -> None:
    from labhand.cli import table as tables
    from labhand.record.layout import run_folder
    from labhand.views import progress, render, table, text
    from labhand.views.status import incomplete

    summary = state.status(campaign)
    apply = shlex.join(["git", "-C", campaign.opened.origin.project, "apply", str(summary["patch"])])
    facts = {
        "campaign": campaign,
        "summary": summary,
        "apply": apply,
        "progress": progress,
        "incomplete": incomplete(campaign),
    }
    runs = table.of(campaign)
    only_log = state.record / run_folder("r1") / "log.txt"  # a lone command's output is its result
    facts["output"] = only_log.read_text() if runs and runs.size == 1 and only_log.exists() else ""
    words = text.printable(render.render("terminal/result.txt", table=runs, rows=runs and tables.text(runs), **facts))
    if as_json:
        common.print_json(summary)
    if not as_json or summary["state"] in ("failed", "paused"):
        click.echo(words, nl=False, err=as_json)
