"""Writes a job as a POSIX shell script that needs nothing of labhand where it runs."""

import functools
import math
import shlex
from importlib import resources
from pathlib import Path

import jinja2

from cluster_runner.job import Job, Stage, log_path
from cluster_runner.site import KILL_GRACE

BASH_OR_SH = 'command -v bash >/dev/null && exec bash -c -- "$0"; exec /bin/sh -c -- "$0"'


def render(job: Job, bell: Path) -> str:
    """The script of a job that creates the file `bell` when it starts and when it ends."""
    return _template().render(
        name=job.name,
        folder=job.folder.absolute(),
        bell=bell.absolute(),
        limit_ms=math.ceil(job.resources.seconds * 1000),
        grace=KILL_GRACE,
        gpus=job.resources.gpus,
        prepare=job.prepare,
        stages=[_describe(stage, job.folder) for stage in job.stages],
    )


def command(job: Job, script: Path) -> list[str]:
    return ["/bin/sh", str(script), job.name]


def _describe(stage: Stage, folder: Path) -> dict[str, object]:
    argv = ["/bin/sh", "-c", BASH_OR_SH, stage.command]
    return {
        "name": stage.name,
        "log": log_path(folder, stage.name).name,
        # A sandbox changes folder itself, to a path that may exist only inside it.
        "cwd": "/" if stage.sandbox else stage.cwd.absolute(),
        "variables": [f"{name}={value}" for name, value in stage.variables.items()],
        "argv": stage.sandbox.wrap(argv, stage.cwd) if stage.sandbox else argv,
    }


@functools.cache
def _template() -> jinja2.Template:
    jinja = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    jinja.filters["quote"] = lambda value: shlex.quote(str(value))
    return jinja.from_string(resources.files("cluster_runner").joinpath("job.sh.j2").read_text(encoding="utf-8"))
