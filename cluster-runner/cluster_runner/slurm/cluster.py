"""Submits, follows and cancels Slurm jobs."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

import structlog

from cluster_runner import files
from cluster_runner.bells import RECHECK, Bells, rung
from cluster_runner.folder import JobFolder
from cluster_runner.job import Job, Outcome, Progress
from cluster_runner.site import Site
from cluster_runner.slurm import commands, endings, replies
from cluster_runner.slurm.queue import Queue, Watch
from cluster_runner.slurm.replies import Failure
from cluster_runner.trace import Trace

log = structlog.get_logger()

BELL_INTERVAL = 0.1
LEAST_PATIENCE = 5.0


class SlurmFolder(JobFolder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.attempt = self.path / "attempt"  # exists from just before sbatch, unless Slurm is known to have no job

    def job_id(self) -> str:
        claim = self.trace().claim
        return claim.job_id if claim else files.read(self.attempt)


class SlurmCluster:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._bells = Bells(site.root, BELL_INTERVAL)
        self._queue = Queue(site.poll_interval, self._bells.ring)
        # How long Slurm must show no job before that is believed: requests and files can both be late.
        self._patience = max(LEAST_PATIENCE, 6 * site.poll_interval)
        self._one_sbatch = asyncio.Lock()
        self._next_sbatch = 0.0  # shared, so that a full queue is tried once an interval however many jobs wait
        self._obstacle = ""  # why the last sbatch must be tried again

    async def submit(self, job: Job, on_change: Callable[[Progress], None] = lambda _: None) -> str | Outcome:
        folder, reported = SlurmFolder(job.folder), ""
        with self._bells.listen(job.name) as bell:
            while not (answer := folder.job_id() or folder.verdict()):
                if self._obstacle and self._obstacle != reported:
                    on_change(Progress(False, "", reported := self._obstacle))
                if folder.attempt.exists():
                    await self._look_up(job.name, folder, bell)
                elif (delay := self._next_sbatch - time.monotonic()) > 0:
                    await rung(bell, min(delay, RECHECK))
                else:
                    await self._sbatch(job, folder)
        if folder.cancel_requested():  # the scancel may have come before the job existed
            await self.cancel(job.name, job.folder)
        return answer

    async def wait(self, name: str, folder: Path, job_id: str, on_change: Callable[[Progress], None]) -> Outcome:
        job_folder, reported, cancelled_at = SlurmFolder(folder), None, 0
        with self._bells.listen(name) as bell, self._queue.watch(name, job_id) as watch:
            while True:
                trace = job_folder.trace()
                if trace.claim and trace.claim.job_id != watch.job_id:  # a duplicate was first, so it is the job
                    watch.follow(trace.claim.job_id)
                if outcome := job_folder.verdict() or self._outcome(job_folder, trace, watch):
                    return outcome
                if (progress := endings.progress(trace, watch.row, watch.trouble)) and progress != reported:
                    on_change(reported := progress)
                # An scancel can fail, and whoever asked may have died before sending it.
                if watch.answers > cancelled_at and job_folder.cancel_requested():
                    cancelled_at = watch.answers
                    await self.cancel(name, folder)
                await rung(bell, self._site.poll_interval + RECHECK)

    async def cancel(self, name: str, folder: Path) -> None:
        job_folder = SlurmFolder(folder)
        job_folder.request_cancel()
        job_folder.withdraw()
        if job_folder.attempt.exists() and not job_folder.trace().last_word:
            reply = await commands.run(commands.scancel(name))
            if reply.status:
                log.warning("scancel failed", job=name, error=reply.err.strip())
        self._bells.ring(name)

    async def close(self) -> None:
        await self._queue.close()
        await self._bells.close()

    async def _sbatch(self, job: Job, folder: SlurmFolder) -> None:
        async with self._one_sbatch:
            if time.monotonic() < self._next_sbatch or folder.verdict():
                return
            command = commands.sbatch(self._site, job, folder.write_script(job, self._bells.path(job.name)))
            if not files.create(folder.attempt):
                return
            reply = await commands.run(command)
            answer, words = replies.submission(reply), (reply.err or reply.out).strip()
            self._obstacle = ""
            if isinstance(answer, str):
                files.publish(folder.attempt, answer)
            elif answer is Failure.REJECTED:
                if folder.withdraw():
                    folder.settle(Trace(None).outcome("rejected", words))
            else:
                log.warning("sbatch will be tried again if there is no job", job=job.name, error=words)
                self._obstacle = words.partition("\n")[0] or "sbatch gave no answer"
                self._next_sbatch = time.monotonic() + self._site.poll_interval
                if answer is Failure.NOT_NOW:
                    folder.attempt.unlink(missing_ok=True)

    async def _look_up(self, name: str, folder: SlurmFolder, bell: asyncio.Event) -> None:
        """Finds what became of an sbatch whose answer was lost, and clears its mark if it made no job."""
        with self._queue.watch(name, None) as watch:
            while folder.attempt.exists() and not folder.job_id() and not folder.verdict():
                if watch.row:
                    files.publish(folder.attempt, watch.row.job_id)
                elif watch.over_for >= self._patience:
                    folder.attempt.unlink(missing_ok=True)
                else:
                    await rung(bell)

    def _outcome(self, folder: SlurmFolder, trace: Trace, watch: Watch) -> Outcome | None:
        cancel_requested = folder.cancel_requested()
        if outcome := endings.from_script(trace, cancel_requested):
            return outcome
        overdue = watch.over_for >= self._patience
        outcome = endings.from_slurm(trace, watch.row, cancel_requested, overdue)
        # A job given up before its start must never start. If it just has, it is judged afresh.
        if outcome and (trace.claim or folder.withdraw() or (overdue and not folder.trace().claim)):
            return folder.settle(outcome)
        return None
