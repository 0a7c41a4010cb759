"""Arguments and printing. Each command imports what it needs when it runs, so that `--help` stays quick."""

import click

from labhand.cli.bench import bench
from labhand.cli.capacity import capacity
from labhand.cli.check import check
from labhand.cli.compare import compare
from labhand.cli.continuing import continue_
from labhand.cli.install import install
from labhand.cli.lab import lab
from labhand.cli.new import new
from labhand.cli.results import pull, show_logs
from labhand.cli.run import run
from labhand.cli.serve import serve
from labhand.cli.status import status
from labhand.cli.steer import pause, resume, steer, stop
from labhand.cli.submit import submit
from labhand.cli.tools import tools
from labhand.cli.validate import validate
from labhand.cli.verify import verify
from labhand.cli.watch import watch

_THROUGH_GITHUB = (install, submit, watch, steer, pause, resume, stop, show_logs, pull, capacity, continue_)

_HERE = (new, check, validate, run, status, compare, verify, bench)

_FOR_A_LAB = (serve, lab, tools)


@click.group(
    commands=[*_THROUGH_GITHUB, *_HERE, *_FOR_A_LAB],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="labhand")
def main() -> None:
    """A brief goes in, a certified result comes out.

    \b
    To try it:
      labhand new digits
      labhand run digits/BRIEF.md

    Exit status: 0 done, 1 it failed, 2 the input was refused.
    """
