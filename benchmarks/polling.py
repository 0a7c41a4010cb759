"""How many commands Slurm gets in a cycle, for 1 and for 1,000 held jobs. Only for a testbed: it fills the queue."""

import asyncio
import os
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from cluster_runner import process
from cluster_runner.cluster import connect
from cluster_runner.job import Job, Resources, Stage
from cluster_runner.site import Site
from cluster_runner.slurm import commands

CYCLES = 5


async def count_cycles(cluster, jobs, job_ids):
    """The commands of some whole cycles. Each starts with an squeue."""
    calls, enough, run = [], asyncio.Event(), process.run

    async def counting(argv, variables):
        if argv[0] == "squeue" and calls.count("squeue") == CYCLES:
            enough.set()
        if not enough.is_set():
            calls.append(argv[0])
        return await run(argv, variables)

    with patch.object(process, "run", counting):
        pairs = zip(jobs, job_ids, strict=True)
        waits = [asyncio.create_task(cluster.wait(job.name, job.folder, id_, lambda _: None)) for job, id_ in pairs]
        await enough.wait()
        for wait in waits:
            wait.cancel()
        await asyncio.wait(waits)
    return ", ".join(f"{count / CYCLES:g} {name}" for name, count in Counter(calls).items())


async def measure(root, count):
    cluster = connect(Site("testbed", "slurm", root, poll_interval=1, sbatch_options=("--hold",)))
    stages, resources = (Stage("run", "true", root, {}, None),), Resources(1, 0, None, 100, 60)
    jobs, job_ids = [Job(f"{root.name}-{n}", root / str(n), stages, resources) for n in range(count)], []
    try:
        for job in jobs:
            job.folder.mkdir()
            job_ids.append(await cluster.submit(job))
        print(f"Slurm, a cycle with {count:,} queued: {await count_cycles(cluster, jobs, job_ids)}")
        strangers = [str(int(job_id) + 1_000_000) for job_id in job_ids]  # as if squeue had forgotten them
        print(f"Slurm, a cycle with {count:,} gone from the queue: {await count_cycles(cluster, jobs, strangers)}")
    finally:
        await cluster.close()
        await commands.run(["scancel", *job_ids])


def main():
    if not (testbed := os.environ.get("LABHAND_TESTBED")):
        print("Polling was not measured: it needs the testbed. Run `make bench` as root.")
        return
    with patch.dict(os.environ, SLURM_CONF=f"{testbed}/etc/slurm.conf"):
        for count in (1, 1000):
            with tempfile.TemporaryDirectory(prefix="labhand-benchmark-") as folder:
                asyncio.run(measure(Path(folder), count))


if __name__ == "__main__":
    main()
