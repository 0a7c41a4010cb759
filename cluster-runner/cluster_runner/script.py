"""Writes a job as a POSIX shell script that needs nothing of labhand where it runs. Its parts are in `job_script`."""

import functools
import math
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from importlib import resources
from pathlib import Path

import jinja2

from cluster_runner import ranks
from cluster_runner.job import GPU_USE, Job, Stage, log_path
from cluster_runner.sandbox import Mount
from cluster_runner.site import KILL_GRACE

NAME = "job.sh"
BASH_OR_SH = 'command -v bash >/dev/null && exec bash -c -- "$0"; exec /bin/sh -c -- "$0"'
# These catch SIGUSR1 to pass it on to programs that may not, to quit (R) or to open a debugger (node).
NEVER_WARNED = (
    *("srun", "mpiexec.*", "mpirun.*", "hydra_.*", "orte.*", "prte.*", "torchrun", "pt_elastic"),
    *("starter.*", "appinit", "sinit", "uv", "uvx", "pixi", "timeout", "R", "node"),
)
TELLING_LINE = 8  # characters; shorter lines of a secret that has several are such as `{`


def render(job: Job, bell: Path) -> str:
    """The script of a job that creates the file `bell` when it starts and when it ends."""
    secrets = [value for stage in job.stages for value in stage.secrets.values()]
    limit = job.resources.seconds
    return _template().render(
        name=job.name,
        folder=job.folder.absolute(),
        script=job.folder.absolute() / NAME,
        bell=bell.absolute(),
        limit_ms=math.ceil(limit * 1000),
        grace=KILL_GRACE,
        gpus=job.resources.gpus,
        gpu_use=GPU_USE,
        prepare=job.prepare,
        stages=[_describe(stage, number, job) for number, stage in enumerate(job.stages, 1)],
        secrets=bool(secrets),
        secret_patterns=_patterns(secrets),
        warning_ms=math.ceil(1000 * (job.warning if job.warning < limit else limit / 2)),
        warning_file=_warning_file(job),
        never_warned=NEVER_WARNED,
        parallel=any(stage.parallel for stage in job.stages),
        nodes=job.resources.nodes,
        srun_options=ranks.srun_options(job.resources),
        shared_folder=ranks.shared_folder(job),
        mpi_variables=ranks.MPI_VARIABLES,
        mpi_in_sandboxes=shlex.join(ranks.MPI_IN_SANDBOXES),
    )


def command(job: Job, script: Path) -> list[str]:
    return ["/bin/sh", str(script), job.name]


def tidy_command(name: str, folder: Path) -> list[str]:
    """Takes the secrets out of the logs and the script, for a job that is over and whose script wrote no end."""
    return ["/bin/sh", str(folder.absolute() / NAME), name, "tidy"]


def _describe(stage: Stage, number: int, job: Job) -> dict[str, object]:
    variables, sandbox = dict(stage.variables), stage.sandbox
    if job.warning and number == 1:
        variables["LABHAND_WARNING"] = str(_warning_file(job))
        sandbox = sandbox and replace(sandbox, mounts=(*sandbox.mounts, Mount(_warning_file(job).parent)))
    argv, rank_argv = ["/bin/sh", "-c", BASH_OR_SH, stage.command], ""
    if stage.parallel:
        variables |= ranks.variables(job.resources)
        rank_argv = shlex.join(ranks.sandbox_of_one(sandbox, job).wrap(argv, stage.cwd) if sandbox else argv)
        argv = ["/bin/sh", "-c", _part("local-ranks.sh"), "ranks", *argv]
    return {
        "number": number,
        "name": stage.name,
        "log": log_path(job.folder, stage.name).name,
        "sandboxed": bool(sandbox),
        # A sandbox changes folder itself, to a path that may exist only inside it.
        "cwd": "/" if sandbox else stage.cwd.absolute(),
        "variables": [f"{name}={value}" for name, value in variables.items()],
        "secrets": [f"{name}={value}" for name, value in stage.secrets.items()],
        "argv": shlex.join(sandbox.wrap(argv, stage.cwd) if sandbox else argv),
        "rank_argv": rank_argv,
        "afterwards": stage.afterwards and _describe(stage.afterwards, 0, job),
    }


def _warning_file(job: Job) -> Path:
    """Alone in a folder, which a sandbox can be shown."""
    return job.folder.absolute() / "notices" / "warning"


def _patterns(secrets: Iterable[str]) -> list[str]:
    """For grep and sed, which see a line at a time. Longest first, as one secret may hold another."""
    texts: set[str] = set()
    for secret in secrets:
        lines = [line.strip() for line in secret.split("\n") if line.strip()]
        texts.update([line for line in lines if len(line) >= TELLING_LINE] or lines)
    escaped = (re.sub(r"[\\.*[^$]", r"\\\g<0>", text) for text in sorted(texts, key=lambda text: (-len(text), text)))
    return [text.replace("/", "[/]") for text in escaped]


def _quote_on_one_line(text: str) -> str:
    return '"${IFS#??}"'.join(map(shlex.quote, text.split("\n")))  # a shell starts with space, tab and newline there


@functools.cache
def _part(name: str) -> str:
    return resources.files("cluster_runner").joinpath("job_script", name).read_text(encoding="utf-8")


@functools.cache
def _template() -> jinja2.Template:
    jinja = jinja2.Environment(
        loader=jinja2.FunctionLoader(_part),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters["quote"] = lambda value: shlex.quote(str(value))
    jinja.filters["quote_on_one_line"] = _quote_on_one_line
    return jinja.get_template("job.sh.j2")
