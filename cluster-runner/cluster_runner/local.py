"""Runs jobs on this machine, as processes that outlive the one that started them."""

import asyncio
import contextlib
import os
import signal
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from cluster_runner import process
from cluster_runner.bells import Bells, rung
from cluster_runner.folder import CANCELLED, JobFolder
from cluster_runner.job import Job, Outcome, Progress
from cluster_runner.site import Site
from cluster_runner.trace import Claim, Trace

BELL_INTERVAL = 0.025
CLAIM_PATIENCE = 2.0  # seconds that may pass between creating the claim and writing its line
IN_BACKGROUND = ("/bin/sh", "-c", '"$@" &', "sh")


class LocalCluster:
    def __init__(self, site: Site) -> None:
        self._bells = Bells(site.root, BELL_INTERVAL)

    async def submit(self, job: Job) -> str | Outcome:
        # The claim is the only mark needed here: a second copy of the script costs nothing, and exits at once.
        folder = JobFolder(job.folder)
        if not folder.verdict() and not folder.claim.exists():
            command = folder.write_script(job, self._bells.path(job.name))
            # The script closes its output when it has the claim.
            reply = await process.run([*IN_BACKGROUND, *command], _script_variables())
            if folder.withdraw():
                return folder.settle(Trace(None).outcome("rejected", f"The job script failed: {reply.err.strip()}"))
        while not (claim := folder.trace().claim):
            if outcome := _outcome(job.name, folder):
                return outcome
            await asyncio.sleep(BELL_INTERVAL)
        return claim.job_id

    async def wait(self, name: str, folder: Path, job_id: str, on_change: Callable[[Progress], None]) -> Outcome:
        job_folder, announced, signalled = JobFolder(folder), False, False
        with self._bells.listen(name) as bell:
            while not (outcome := _outcome(name, job_folder)):
                if not announced and (claim := job_folder.trace().claim):
                    on_change(Progress(True, claim.machine, ""))
                    announced = True
                if not signalled and job_folder.cancel_requested():  # whoever asked may have died before the signal
                    await self.cancel(name, folder)
                    signalled = True
                await rung(bell)
        return outcome

    async def cancel(self, name: str, folder: Path) -> None:
        job_folder = JobFolder(folder)
        job_folder.request_cancel()
        trace = job_folder.trace()
        # A script that claims the job after this look finds the request before its first stage.
        if not job_folder.verdict() and trace.claim and not trace.last_word:
            if script := _script_process(name, trace.claim):
                with contextlib.suppress(psutil.NoSuchProcess):
                    script.terminate()
            else:
                _kill_remains(name)

    async def close(self) -> None:
        await self._bells.close()


def _script_variables() -> dict[str, str]:
    chosen_gpus = {name: value for name, value in os.environ.items() if name == "CUDA_VISIBLE_DEVICES"}
    return {"PATH": os.defpath} | chosen_gpus


def _outcome(name: str, folder: JobFolder) -> Outcome | None:
    if verdict := folder.verdict():
        return verdict
    trace = folder.trace()
    if not trace.last_word:
        if _may_be_running(name, folder, trace.claim):
            return None
        trace = folder.trace()  # it may have finished since the first look
    return trace.own_outcome() or folder.settle(_interrupted(name, folder, trace))


def _may_be_running(name: str, folder: JobFolder, claim: Claim | None) -> bool:
    if claim:
        return _script_process(name, claim) is not None
    if folder.withdraw():
        return False
    return abs(time.time() - folder.claim.stat().st_mtime) < CLAIM_PATIENCE or folder.trace().claim is not None


def _interrupted(name: str, folder: JobFolder, trace: Trace) -> Outcome:
    if not trace.last_word:
        _kill_remains(name)
    if folder.cancel_requested():
        return trace.outcome("cancelled", CANCELLED)
    if trace.claim and trace.claim.started < psutil.boot_time():
        return trace.outcome("lost", "The machine was restarted.")
    if trace.last_word:
        return trace.outcome("cancelled", "Someone on the machine stopped it with a signal.")
    return trace.outcome("lost", "The job's process is gone, and left no outcome.")


def _script_process(name: str, claim: Claim) -> psutil.Process | None:
    """Known by the name on its command line. A start time would not do: it shifts when the clock is set."""
    with contextlib.suppress(psutil.Error):
        candidate = psutil.Process(int(claim.job_id))
        if _runs_script(candidate.cmdline(), name):
            return candidate
    return None


def _kill_remains(name: str) -> None:
    """Kills the stage of a script that was killed. The stage's timer, a fork of the script, gives away its group."""
    for candidate in psutil.process_iter():
        with contextlib.suppress(psutil.Error, ProcessLookupError, PermissionError):
            if _runs_script(candidate.cmdline(), name):
                os.killpg(os.getpgid(candidate.pid), signal.SIGKILL)


def _runs_script(command_line: list[str], name: str) -> bool:
    return command_line[2:3] == [name] and command_line[1].endswith("/job.sh")
