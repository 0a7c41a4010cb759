"""How promptly `labhand run` refills a slot, by the jobs' own timestamps. Slurm is measured where it answers."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import median

from cluster_runner.site import Site
from tests import toy

# In shell, so that an interpreter's start is not counted as idle time. Any x beats 0, so the campaign certifies.
JOB = """\
started=$(date +%s.%N)
sleep 1
loss=$((LABHAND_SEED % 97 + 1000 * $(grep -c '"x": 0}' config.json)))
echo "{\\"loss\\": $loss, \\"started\\": $started, \\"ended\\": $(date +%s.%N)}" >results.json
"""
SCHEDULER_COMMANDS = ("sbatch", "squeue", "sacct", "scancel")


def jobs_of(folder, *arguments, variables=None, **settings):
    """Runs a search, and returns each job's start and end in order."""
    brief = toy.brief(toy.SEARCH, run="sh job.sh", **settings)
    project = toy.write(folder / "project", {"BRIEF.md": brief, "job.sh": JOB, "config.json": '{"x": 0}\n'})
    command = [toy.LABHAND, "run", project / "BRIEF.md", "--state", folder / "state", "--json", *arguments]
    status = json.loads(subprocess.run(command, env=variables, check=True, capture_output=True).stdout)
    results = [json.loads(file.read_text()) for file in folder.glob("**/runs/*/*-[0-9]/run/out/results.json")]
    assert len(results) == status["runs"]
    return sorted((result["started"], result["ended"]) for result in results)


def describe(gaps):
    return f"median {median(gaps):.3f} s, longest {max(gaps):.3f} s, of {len(gaps)}"


def gaps_between(jobs):
    return [start - end for (_, end), (start, _) in pairwise(jobs)]


def one_slot(folder):
    jobs = jobs_of(folder, slots=1, budget="{runs: 30}")
    print(f"This machine, a job's end to the next job's start: {describe(gaps_between(jobs))}")


def busy_slots(folder, slots=2):
    jobs = jobs_of(folder, slots=slots, budget="{runs: 60}")
    span = max(end for _, end in jobs) - jobs[0][0]
    busy = sum(end - start for start, end in jobs) / (slots * span)
    print(f"This machine, {slots} slots busy: {busy:.1%}, over {len(jobs)} 1-second jobs")


def on_slurm(folder):
    """The folder must be one that the nodes see: set TMPDIR on a real cluster."""
    calls = folder / "calls"
    for name in SCHEDULER_COMMANDS:
        note = f"echo {name} $(date +%s.%N) >>{shlex.quote(str(calls))}"
        toy.write(folder / "bin", {name: f'#!/bin/sh\n{note}\nexec {shlex.quote(shutil.which(name))} "$@"\n'})
        (folder / "bin" / name).chmod(0o755)
    cluster = f"kind: slurm\nroot: {folder / 'root'}\n"
    lab = toy.write(folder / "lab", {"lab.yaml": "members: [ada]\n", "clusters/hpc.yaml": cluster})
    variables = os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    started = time.monotonic()
    jobs = jobs_of(folder, "--lab", lab, variables=variables, cluster="hpc", slots=1, resources="{time: 1m, mem: 200M}")
    seconds = time.monotonic() - started

    made = [line.split() for line in calls.read_text().splitlines()]
    submitted = [float(at) for name, at in made if name == "sbatch"]
    to_sbatch = [at - end for (_, end), at in zip(jobs[:-1], submitted[1:], strict=True)]
    counts = ", ".join(f"{count} {name}" for name, count in Counter(name for name, _ in made).items())
    print(f"Slurm, a job's end to the next sbatch: {describe(to_sbatch)}")
    print(f"Slurm, a job's end to the next job's start: {describe(gaps_between(jobs))}")
    print(f"Slurm, {len(jobs)} jobs in {seconds:.0f} s, with a poll_interval of {Site.poll_interval:g} s: {counts}")


def main():
    has_slurm = shutil.which("sbatch") and not subprocess.run(["scontrol", "ping"], capture_output=True).returncode
    for measure in (one_slot, busy_slots, *([on_slurm] if has_slurm else [])):
        with tempfile.TemporaryDirectory(prefix="labhand-benchmark-") as folder:
            measure(Path(folder))
    if not has_slurm:
        print("Slurm was not measured: no controller answers. Set SLURM_CONF.")


if __name__ == "__main__":
    main()
