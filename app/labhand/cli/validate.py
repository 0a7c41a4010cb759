import dataclasses
import sys
from pathlib import Path

import click

from labhand.cli import common


@click.command()
@click.argument("brief", type=Path, default="BRIEF.md")
@common.lab_option
@common.json_option
def validate(brief: Path, lab_folder: Path | None, as_json: bool) -> None:
    """Smoke-run a project's whole path once, and say what is missing.

    One job with LABHAND_SMOKE=1 takes the environment, the command, the checks and the scorer on the brief's cluster.
    No model is called, and no campaign is left behind.
    """
    from labhand import lab as labs
    from labhand.cli import logs, progress
    from labhand.coordinator import validation
    from labhand.views import render, text
    from labhand.views.validation import notes, steps

    logs.configure(None, quiet=True)
    common.interrupt_on_signals()
    try:
        with common.refusals(as_json), progress.display() as show:
            path, lab = common.brief_file(brief), labs.load(lab_folder)
            campaign = validation.run(path, lab, check_models=bool(lab_folder), show=show)
    except KeyboardInterrupt:
        common.say("Interrupted.")
        sys.exit(common.INTERRUPTED)
    found, works = steps(campaign), campaign.runs["r1"].complete
    if as_json:
        rows = list(map(dataclasses.asdict, found))
        common.print_json({"state": "done" if works else "failed", "steps": rows, "notes": notes(campaign)})
    else:
        words = render.render("terminal/validation.txt", steps=found, notes=notes(campaign))
        click.echo(text.printable(words), nl=False)
    sys.exit(0 if works else common.FAILED)
