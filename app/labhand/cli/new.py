import shlex
from pathlib import Path

import click

from labhand.cli import common


@click.command()
@click.argument("example")
@click.argument("folder", type=Path, required=False)
@common.json_option
def new(example: str, folder: Path | None, as_json: bool) -> None:
    """Copy an example, such as digits, into a new folder."""
    from labhand.setup import examples

    with common.refusals(as_json):
        brief = examples.copy(example, folder or Path(example))
    if as_json:
        common.print_json({"brief": str(brief.absolute())})
    else:
        click.echo(f"Made {brief.parent}. Next:\n  labhand run {shlex.quote(str(brief))}")
