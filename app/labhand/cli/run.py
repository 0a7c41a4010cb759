import signal
import sys
from pathlib import Path

import click

from labhand.cli import common
from labhand.cli.status import print_status


@click.command()
@click.argument("brief", type=Path, default="BRIEF.md")
@click.option("--state", "state_folder", type=Path, metavar="DIR", help="Where to keep the campaign.")
@common.lab_option
@common.json_option
def run(brief: Path, state_folder: Path | None, lab_folder: Path | None, as_json: bool) -> None:
    """Run a brief's campaign in this terminal, or resume it.

    The brief's folder is copied, and never changed.
    """
    from labhand import lab as labs
    from labhand.cli import logs, progress
    from labhand.coordinator import terminal
    from labhand.local.state_folder import StateFolder
    from labhand.store import record

    path = common.brief_file(brief)
    state = StateFolder.of(path, state_folder)
    logs.configure(state.log)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & leaves it ignored
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        with common.refusals(as_json), progress.display() as show:
            campaign = terminal.run(path, state, labs.load(lab_folder), show=show, say=common.say)
    except KeyboardInterrupt:
        common.say("Interrupted. Jobs under way carry on, up to their time limit. The same command resumes.")
        if as_json and (unfinished := record.load(state.record)):
            common.print_json(state.status(unfinished))
        sys.exit(common.INTERRUPTED)
    print_status(state, campaign, as_json)
    sys.exit(0 if campaign.conclusion and campaign.conclusion.state == "done" else common.FAILED)
