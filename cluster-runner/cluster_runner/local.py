"""Runs jobs on this machine, as processes that outlive the one that started them."""

import asyncio
import contextlib
import fcntl
import os
import signal
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import psutil

from cluster_runner import gpus, nvidia_smi, process
from cluster_runner.bells import Bells, rung
from cluster_runner.folder import CANCELLED, JobFolder
from cluster_runner.job import Job, Outcome, Progress
from cluster_runner.site import Site
from cluster_runner.trace import Claim, Trace

BELL_INTERVAL = 0.025
CLAIM_PATIENCE = 2.0  # seconds that may pass between creating the claim and writing its line
FIRST_RETRY = 0.1  # seconds; a job that has just ended lets go of its GPUs in a moment
IN_BACKGROUND = ("/bin/sh", "-c", '"$@" &', "sh")


class LocalCluster:
    def __init__(self, site: Site) -> None:
        self._bells = Bells(site.root, BELL_INTERVAL)
        self._poll_interval = site.poll_interval

    async def submit(self, job: Job, on_change: Callable[[Progress], None] = lambda _: None) -> str | Outcome:
        # The claim is the only mark needed here: a second copy of the script costs nothing, and exits at once.
        folder = JobFolder(job.folder)
        if job.resources.gpus:
            await self._start_when_gpus_are_free(job, folder, on_change)
        elif _unstarted(folder):
            await self._start(job, folder, {})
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
        self._bells.ring(name)

    async def close(self) -> None:
        await self._bells.close()

    async def _start(self, job: Job, folder: JobFolder, variables: dict[str, str]) -> None:
        command = folder.write_script(job, self._bells.path(job.name))
        # The script closes its output when it has the claim.
        reply = await process.run([*IN_BACKGROUND, *command], {"PATH": os.defpath} | variables)
        _reject(folder, f"The job script failed: {reply.err.strip()}")

    async def _start_when_gpus_are_free(self, job: Job, folder: JobFolder, say: Callable[[Progress], None]) -> None:
        if any(gpus.picks_its_own(stage.command) for stage in job.stages):
            _reject(folder, gpus.PICKS_ITS_OWN)
        delay, reported = FIRST_RETRY, ""
        with self._bells.listen(job.name) as bell:
            while _unstarted(folder):
                async with _one_chooser():
                    obstacle = await self._start_on_free_gpus(job, folder)
                if obstacle:
                    if obstacle != reported:
                        say(Progress(False, "", reported := obstacle))
                    await rung(bell, delay)
                    delay = min(2 * delay, self._poll_interval)

    async def _start_on_free_gpus(self, job: Job, folder: JobFolder) -> str | None:
        """Starts or rejects the job, or says what it waits for."""
        count, wanted = job.resources.gpus, job.resources.gpu_type
        try:
            taken = await asyncio.to_thread(lambda: _held_by_jobs() | nvidia_smi.in_use())
            installed = await asyncio.to_thread(nvidia_smi.installed)
        except OSError as error:
            return str(error)
        free = gpus.free(gpus.of_type(installed, wanted), taken)
        if shortfall := gpus.shortfall(installed, count, wanted):
            _reject(folder, shortfall)
        elif len(free) < count:
            return f"GPUs are in use: it needs {count}, with {len(free)} free"
        elif _unstarted(folder):
            await self._start(job, folder, {gpus.VARIABLE: ",".join(gpu.uuid for gpu in free[:count])})
        return None


def _unstarted(folder: JobFolder) -> bool:
    return not folder.verdict() and not folder.claim.exists()


def _reject(folder: JobFolder, why: str) -> None:
    """Does nothing to a job that has started."""
    if folder.withdraw():
        folder.settle(Trace(None).outcome("rejected", why))


@contextlib.asynccontextmanager
async def _one_chooser() -> AsyncIterator[None]:
    """Locks nvidia-smi itself: the one file that all coordinators on the machine share, whatever their roots."""
    with Path(nvidia_smi.program() or os.devnull).open("rb") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                await asyncio.sleep(BELL_INTERVAL)
            else:
                break
        yield


def _held_by_jobs() -> set[str]:
    """The GPUs that this account's live jobs were given, whether or not they have touched them yet."""
    held: set[str] = set()
    for candidate in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if any(word.endswith("/job.sh") for word in candidate.cmdline()):
                held.update(candidate.environ().get(gpus.VARIABLE, "").split(","))
    return held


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
