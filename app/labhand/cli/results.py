from pathlib import Path

import click

from labhand.cli import common, remote


@click.command("logs", epilog=remote.ISSUE_HELP)
@remote.issue_argument
@click.argument("run", required=False)
@remote.repo_option
@common.json_option
def show_logs(issue: str, run: str | None, repo: str | None, as_json: bool) -> None:
    """Show the end of a finished run's log.

    RUN is a name such as r12, and by default the latest.
    """
    from labhand.client import record

    with common.refusals(as_json):
        seen, board = remote.find(issue, repo)
        found = record.log(board.hub, seen.address, seen.url, run)
    if not as_json:
        common.say(f"The end of {found['run']}'s log. Its receipt: {found['receipt']}")
    remote.finish(found, found["log"].rstrip("\n"), [board.upgrade()], as_json)


@click.command(epilog=remote.ISSUE_HELP)
@remote.issue_argument
@click.option("--to", type=Path, default="labhand-results", show_default=True, metavar="DIR", help="Where to put it.")
@remote.repo_option
@common.json_option
def pull(issue: str, to: Path, repo: str | None, as_json: bool) -> None:
    """Download a campaign's report, receipts, logs and small outputs.

    They go into a new folder inside DIR, so nothing is overwritten.
    """
    from labhand.client import campaign, record

    with common.refusals(as_json):
        seen, board = remote.find(issue, repo)
        folder, is_new = record.pull(board.hub, seen.address, to)
        summary = campaign.summary(board.hub, seen)
    report = str(folder / "report.html") if (folder / "report.html").exists() else None
    csv = str(folder / "results.csv") if (folder / "results.csv").exists() else None
    lines = [
        f"Downloaded to {folder}" if is_new else f"Nothing is new since {folder}",
        f"Report: {report}" if report else "The report comes when the campaign ends.",
        csv and f"Table: {csv}",
        summary["pull_request"] and f"The code: gh pr checkout {summary['pull_request']}",
    ]
    result = {**summary, "folder": str(folder), "report": report, "csv": csv}
    remote.finish(result, "\n".join(filter(None, lines)), [board.upgrade()], as_json)
