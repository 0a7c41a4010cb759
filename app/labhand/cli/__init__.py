"""Arguments and printing. Each command imports what it needs when it runs, so that `--help` stays quick."""

import click

from labhand.cli.check import check
from labhand.cli.new import new
from labhand.cli.run import run
from labhand.cli.serve import serve
from labhand.cli.status import status


@click.group(commands=[new, check, run, status, serve], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="labhand")
def main() -> None:
    """A brief goes in, a certified result comes out.

    \b
    To try it:
      labhand new digits
      labhand run digits/BRIEF.md

    Exit status: 0 done, 1 it failed, 2 the input was refused.
    """
