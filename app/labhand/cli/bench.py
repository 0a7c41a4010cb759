import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labhand.cli import common

if TYPE_CHECKING:
    from labhand.bench.contest import Contest

file_argument = click.argument("file", type=Path, default="bench.yaml")
state_option = click.option("--state", "folder", type=Path, metavar="DIR", help="Where the trials are kept.")


@click.group()
def bench() -> None:
    """Compare harnesses and models on tasks that code grades.

    \b
    FILE, by default bench.yaml, names them with the keys of lab.yaml's agents:
      agents:
        claude: {harness: claude-code, model: "anthropic:NAME"}
        local: {model: "openai:NAME", base_url: "http://localhost:8000/v1"}
      repeats: 3
      budget: {usd: 3, tokens: 3M}    # for each trial
    """


@bench.command()
@file_argument
@state_option
@click.option("--yes", is_flag=True, help="Spend without asking.")
@common.json_option
def run(file: Path, folder: Path | None, yes: bool, as_json: bool) -> None:
    """Say what it may spend, then run the trials that are left."""
    from labhand.bench import standings
    from labhand.cli import bench_tables, logs, progress
    from labhand.views.text import printable

    contest, troubles = _contest(file, folder, as_json), {}
    with common.refusals(as_json):
        ceilings = standings.ceilings(contest)
    if ceilings:
        common.say(bench_tables.ceilings(ceilings))
        if not (yes or (sys.stdin.isatty() and click.confirm("Start?", err=True))):
            common.say("Nothing was started. Pass --yes to start without being asked.")
            if as_json:
                common.print_json({"state": "not-started", "at_most": [*map(dataclasses.asdict, ceilings)]})
            sys.exit(common.REFUSED)
        logs.configure(contest.state.log)
        common.interrupt_on_signals()
        try:
            with common.refusals(as_json), progress.display() as show:
                troubles = contest.play(show, lambda line: common.say(printable(line)))
        except KeyboardInterrupt:
            common.say("Interrupted. The same command resumes.")
            _report(contest, troubles, as_json)
            sys.exit(common.INTERRUPTED)
    _report(contest, troubles, as_json)
    sys.exit(common.FAILED if troubles else 0)


@bench.command()
@file_argument
@state_option
@common.json_option
def report(file: Path, folder: Path | None, as_json: bool) -> None:
    """Show the table as it stands, and run nothing."""
    _report(_contest(file, folder, as_json), {}, as_json)


@bench.command()
@common.json_option
def tasks(as_json: bool) -> None:
    """List the tasks."""
    from labhand.bench import suite
    from labhand.cli import remote

    rows = [[task.name, task.kind, task.summary] for task in (suite.CONTROL, *suite.TASKS.values())]
    if as_json:
        listed = [dict(zip(("name", "kind", "summary"), row, strict=True)) for row in rows]
        common.print_json({"version": suite.VERSION, "tasks": listed})
    else:
        click.echo(f"Version {suite.VERSION}:\n{remote.table(rows, indent='  ')}")


@bench.command()
@click.argument("folder", type=Path)
@common.json_option
def export(folder: Path, as_json: bool) -> None:
    """Write the tasks in Harbor's format."""
    from labhand.bench import harbor

    with common.refusals(as_json):
        written = harbor.export(folder)
    if as_json:
        common.print_json({"tasks": [str(task.absolute()) for task in written]})
    else:
        click.echo(f"Wrote {len(written)} tasks to {folder}, for `harbor run --path`.")


def _contest(file: Path, folder: Path | None, as_json: bool) -> "Contest":
    from labhand.bench import entries
    from labhand.bench.contest import Contest
    from labhand.local.state_folder import StateFolder

    with common.refusals(as_json):
        return Contest(entries.load(file), StateFolder.of(file, folder))


def _report(contest: "Contest", troubles: dict[str, str], as_json: bool) -> None:
    from labhand.bench import standings
    from labhand.cli import bench_tables

    if as_json:
        common.print_json(standings.as_json(contest) | {"troubles": troubles})
    else:
        click.echo(f"{bench_tables.standings(standings.of(contest))}\nEach trial's report is in {contest.state.path}")
