"""Fits a script's commands to a labhand job, which has none of Slurm's variables and sees only what is named."""

import os
import re
from collections.abc import Mapping

from labhand.reading.wording import listed
from labhand.setup.draft import shell
from labhand.setup.draft.commands import Commands
from labhand.setup.draft.notes import Notes
from labhand.setup.draft.resources import Request
from labhand.store.project import Folder
from labhand.store.redaction import Redactor

INDEX = "SLURM_ARRAY_TASK_ID"
_SEED = re.compile(
    r"""(?<![\w-])(--?(?:random[-_])?seed[= ]|[\w.]*(?<![a-z])seed=)(["']?)[0-9]+\2(?![^\s";])""", re.IGNORECASE
)


def launch(commands: Commands, notes: Notes) -> Mapping[str, str] | None:
    """The options of the launcher that decides how many ranks there are."""
    if not commands.launches:
        return None
    if re.search(r"(?<![&>])&$", commands.text, re.MULTILINE):
        notes.guessed.append("run: the steps that run in the background become plain processes, on one node.")
        return None
    notes.guessed.append("run: the launcher is left out, as labhand starts the command once for each rank.")
    return commands.launches[-1]


def command(commands: Commands, request: Request, array: Mapping[str, object], notes: Notes) -> str:
    """`array` holds the values of an array's variables."""
    size, text = request.resources, Redactor()(commands.text)
    if text != commands.text:
        notes.to_do.append("run: a secret was replaced by [redacted]. Have the lab grant it, and name it in secrets.")
    if size.ranks > 1 and (commands.unlaunched or any(one != commands.launches[0] for one in commands.launches)):
        notes.to_do.append("run: every rank runs all of it. Keep what must run once to where $LABHAND_RANK is 0.")
    known = {
        **dict.fromkeys(("SLURM_NNODES", "SLURM_JOB_NUM_NODES"), size.nodes),
        **dict.fromkeys(("SLURM_NTASKS", "SLURM_NPROCS"), request.tasks),
        **dict.fromkeys(("SLURM_CPUS_ON_NODE", "SLURM_JOB_CPUS_PER_NODE"), size.cpus),
        **dict.fromkeys(("SLURM_GPUS_ON_NODE", "SLURM_GPUS_PER_NODE"), size.gpus),
        "SLURM_NTASKS_PER_NODE": max(1, request.tasks // size.nodes),
        "SLURM_CPUS_PER_TASK": request.cpus_per_task,
        "SLURM_PROCID": "${LABHAND_RANK:-0}",
        "SLURM_LOCALID": "${LABHAND_LOCAL_RANK:-0}",
        "SLURM_NODEID": "${LABHAND_NODE_RANK:-0}",
        "SLURM_SUBMIT_DIR": '"$PWD"',
        "SLURM_TMPDIR": '"$TMPDIR"',
        **array,
    }
    used = dict.fromkeys([*([INDEX] if array else []), *re.findall(r"\bSLURM_[A-Z_]+", text)])
    if given := [name for name in used if name in known]:
        notes.guessed.append(f"run: it sets {listed(given)}, as a job has none of Slurm's variables.")
    is_strict = re.search(r"\bset -\w*u|nounset", text)  # then even a message fails on a missing variable
    working = text if is_strict else re.sub(r"(?m)^\s*echo\b[^>|;&\n]*$", "", text)
    if lacking := [name for name in used if name not in known and name in working]:
        notes.to_do.append(f"run: a job has no {listed(lacking)}. Each run has its own $LABHAND_OUT for outputs.")
    if left := dict.fromkeys(
        re.findall(r"(?<![\w./-])(srun|mpirun|mpiexec|scontrol|sbatch|squeue)\b(?![./])", working)
    ):
        notes.to_do.append(f"run: remove {listed(left)}. A job cannot reach Slurm; labhand sets MASTER_ADDR for ranks.")
    start = [f"export {name}={known[name]}" for name in given]
    if re.search(r"\|&?\s*tee\b", text) and "pipefail" not in text:
        notes.guessed.append("run: it sets pipefail, as tee would hide a crash.")
        start.append("set -o pipefail")
    return "\n".join([*start, text])


def seeded(run: str, project: Folder, notes: Notes) -> str:
    typed, run = run, shell.outside_single_quotes(run, lambda part: _SEED.sub(r"\1$LABHAND_SEED", part))
    if run != typed:
        notes.guessed.append("run: the fixed seed is now $LABHAND_SEED, so that a gain has to hold on new seeds.")
    elif "LABHAND_SEED" not in run and not project.mentions("LABHAND_SEED"):
        notes.to_do.append("run: seed it from $LABHAND_SEED, or set metric.noise to none if results never vary.")
    return run


def note_paths(run: str, project: Folder, notes: Notes) -> None:
    """Nothing tells an input from an output, so the person decides."""
    words = re.findall(r"""[^\s="';]+""", run)
    outside = [word for word in words if re.match(r"/(?!dev/|tmp\b|usr/|bin/)\w|~/|\$\{?(HOME|SCRATCH|WORK)\b", word)]
    folders = {path[: found.end() - 1] for path in project.files for found in re.finditer("/|$", f"{path}/")}
    ignored = [
        word
        for word in words
        if word[0] not in "/~"
        and os.path.normpath(word) not in {".", *folders}
        and os.path.lexists(project.path / word)
    ]
    if paths := list(dict.fromkeys([*outside, *ignored])):
        notes.to_do.append(f"data: jobs cannot see {listed(paths)}. List inputs here; send outputs to $LABHAND_OUT.")
