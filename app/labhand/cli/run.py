import sys
from pathlib import Path
from typing import Any

import click

from labhand.cli import command, common
from labhand.cli.status import print_status


@click.command(cls=command.TakesCommand)
@click.argument("brief", type=Path, required=False)
@click.option("--state", "state_folder", type=Path, metavar="DIR", help="Where to keep the campaign.")
@common.lab_option
@common.json_option
@command.options
def run(brief: Path | None, state_folder: Path | None, lab_folder: Path | None, as_json: bool, **flags: Any) -> None:
    """Run a brief's campaign, or just a command, in this terminal; or resume it.

    The brief's folder, or for a command the current one, is copied and never changed. The options from --cluster on
    go with a command:

    \b
      labhand run --grid lr=0.1,0.01 -- python train.py --lr {lr}
    """
    from labhand import lab as labs
    from labhand.cli import logs, progress
    from labhand.coordinator import terminal
    from labhand.local.state_folder import StateFolder
    from labhand.store import record

    with common.refusals(as_json):
        asked = command.asked(brief, flags)
    state = StateFolder.of(asked.path, state_folder)
    logs.configure(state.log)
    common.interrupt_on_signals()
    try:
        with common.refusals(as_json), asked.refusals(), progress.display() as show:
            campaign = terminal.run(
                asked.path, state, labs.load(lab_folder), show=show, say=common.say, text=asked.text
            )
    except KeyboardInterrupt:
        common.say("Interrupted. Jobs under way carry on, up to their time limit. The same command resumes.")
        if as_json and (unfinished := record.load(state.record)):
            common.print_json(state.status(unfinished))
        sys.exit(common.INTERRUPTED)
    print_status(state, campaign, as_json)
    end = campaign.conclusion
    sys.exit(0 if end and end.state == "done" and end.verdict != "incomplete" else common.FAILED)
