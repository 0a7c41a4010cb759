"""Real Slurm. Faults come from wrappers around its commands, so the testbed is never disturbed."""

import asyncio
import signal
from dataclasses import replace

import pytest

from cluster_runner.job import Progress
from tests.machines.conftest import log, processes_of, queued, slurm_says, statuses, until

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("little_patience")]

HELD = 'real --hold "$@"'
TIMED_OUT = "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1"
UNREACHABLE = "echo 'error: Unable to contact slurm controller (connect failure)' >&2; exit 1"
OVER_LIMIT = "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1"


async def test_resources_are_asked_for_whatever_the_callers_environment_says(testbed, monkeypatch):
    testbed.site = replace(testbed.site, partition="gpu")
    await testbed.reconnect()
    job = testbed.job("echo $CUDA_VISIBLE_DEVICES; sleep 300", gpus=2, gpu_type="a100", seconds=61)
    monkeypatch.setenv("SBATCH_WAIT", "1")

    job_id = await testbed.start(job)

    granted = set(slurm_says("scontrol", "show", "job", job_id).split())
    assert {"Partition=gpu", "TimeLimit=00:02:00", "Requeue=0", "MinMemoryNode=200M"} <= granted
    assert len(log(job).split(",")) == 2


async def test_a_refusal_comes_back_in_slurms_words_and_is_final(testbed, wrappers):
    wrappers.add("sbatch")
    job = testbed.job("true", gpus=1, gpu_type="a1000")

    outcome = await testbed.cluster.submit(job)

    assert outcome.ending == "rejected"
    assert "Batch job submission failed" in outcome.detail
    assert (await testbed.cluster.submit(job), wrappers.calls("sbatch")) == (outcome, 1)


async def test_a_machine_without_slurm_says_so(testbed, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")

    outcome = await testbed.cluster.submit(testbed.job("true"))

    assert (outcome.ending, "PATH" in outcome.detail) == ("rejected", True)


@pytest.mark.parametrize("then", [TIMED_OUT, "kill -9 $$", "echo Welcome"])
async def test_a_job_whose_id_never_came_back_is_found_by_name(testbed, wrappers, then):
    wrappers.add("sbatch", f"{HELD} >/dev/null; {then}")
    job = testbed.job("true")

    job_id = await testbed.cluster.submit(job)

    assert (queued(job), wrappers.calls("sbatch")) == ([job_id], 1)


@pytest.mark.parametrize("failure", [TIMED_OUT, UNREACHABLE, OVER_LIMIT])
async def test_a_submission_that_made_no_job_is_tried_again(testbed, wrappers, failure):
    wrappers.add("sbatch", f'[ $calls -gt 1 ] || {{ {failure}; }}; real "$@"')
    job = testbed.job("echo ran")

    assert statuses(await testbed.run(job)) == [("run", 0)]
    assert (log(job), wrappers.calls("sbatch")) == ("ran\n", 2)


async def test_nothing_is_repeated_while_slurm_cannot_be_asked(testbed, wrappers):
    wrappers.add("sbatch", f"{HELD} >/dev/null; {TIMED_OUT}")
    wrappers.add("squeue", f'[ $calls -gt 3 ] || {{ {UNREACHABLE}; }}; real "$@"')
    job = testbed.job("true")

    job_id = await testbed.cluster.submit(job)

    assert (queued(job), wrappers.calls("sbatch")) == ([job_id], 1)


@pytest.mark.parametrize("sbatch", ["kill -9 $PPID", f"{HELD}; kill -9 $PPID"], ids=["before", "after"])
async def test_a_submitter_killed_around_sbatch_leaves_one_job(testbed, wrappers, sbatch):
    wrappers.add("sbatch", sbatch)
    job = testbed.job("true")
    assert testbed.submit_elsewhere(job).wait() == -signal.SIGKILL
    wrappers.add("sbatch", HELD)

    job_id = await testbed.cluster.submit(job)

    assert queued(job) == [job_id]


async def test_when_a_duplicate_wins_the_claim_it_is_the_job(testbed, wrappers):
    wrappers.add("sbatch", f'{HELD}; real "$@" >/dev/null')
    job = testbed.job("echo ran; until [ -e go ]; do sleep 0.05; done")
    held = await testbed.start(job)
    waiting = asyncio.create_task(testbed.wait(job, held))

    for job_id in queued(job, "pending"):
        slurm_says("scontrol", "release", job_id)
    await until(lambda: queued(job, "completed"))
    await asyncio.sleep(8 * testbed.site.poll_interval)
    (testbed.work / "go").touch()

    assert (statuses(await waiting), log(job)) == ([("run", 0)], "ran\n")


async def test_cancelling_ends_a_submission_that_waits_for_room(testbed, wrappers):
    wrappers.add("sbatch", OVER_LIMIT)
    job = testbed.job("true")
    submitting = asyncio.create_task(testbed.cluster.submit(job))
    await until(lambda: wrappers.calls("sbatch") > 1)

    await testbed.cancel(job)

    assert (await submitting).ending == "cancelled"


async def test_a_pending_job_says_why_and_can_be_cancelled(testbed, wrappers):
    wrappers.add("sbatch", HELD)
    job, seen = testbed.job("true"), []
    waiting = asyncio.create_task(testbed.wait(job, await testbed.cluster.submit(job), seen.append))
    await until(lambda: seen)

    await testbed.cancel(job)

    assert ((await waiting).ending, (await waiting).held_seconds) == ("cancelled", 0)
    assert seen == [Progress(False, "", "JobHeldUser")]
    assert queued(job, "pending") == []


async def test_a_job_that_scancel_missed_runs_no_payload(testbed, wrappers):
    wrappers.add("sbatch", HELD)
    wrappers.add("scancel", UNREACHABLE)
    job = testbed.job("echo ran")
    job_id = await testbed.cluster.submit(job)

    await testbed.cancel(job)
    slurm_says("scontrol", "release", job_id)
    await until(lambda: queued(job, "completed"))

    assert ((await testbed.wait(job, job_id)).ending, log(job)) == ("cancelled", "")


@pytest.mark.parametrize("hidden", [None, "squeue", "sacct"])
async def test_someones_scancel_is_a_cancellation(testbed, wrappers, hidden):
    job = testbed.job("echo ran; sleep 300")
    job_id = await testbed.start(job)
    slurm_says("scancel", job_id)
    await until(lambda: "CANCELLED" in slurm_says("sacct", "-X", "-j", job_id, "--name", job.name))
    if hidden:
        wrappers.add(hidden, "true")

    outcome = await testbed.wait(job, job_id)

    assert (outcome.ending, "Slurm says CANCELLED" in outcome.detail) == ("cancelled", True)


@pytest.mark.parametrize(
    ("state", "ending"),
    [("NODE_FAIL", "lost"), ("PREEMPTED", "lost"), ("TIMEOUT", "timeout"), ("OUT_OF_MEMORY", "out-of-memory")],
)
async def test_slurm_says_why_a_job_was_stopped_and_the_answer_lasts(testbed, wrappers, state, ending):
    for program in ("squeue", "sacct"):
        wrappers.add(program, f'real "$@" | sed s/CANCELLED/{state}/')
    job = testbed.job("echo ran; sleep 300")
    job_id = await testbed.start(job)

    slurm_says("scancel", job_id)
    outcome = await testbed.wait(job, job_id)
    wrappers.remove("squeue")
    await testbed.reconnect()

    assert (outcome.ending, outcome.held_seconds is not None) == (ending, True)
    assert await testbed.wait(job, job_id) == outcome


async def test_a_job_killed_for_its_memory_is_not_the_machines_fault(testbed):
    job = testbed.job("big=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 60; true", mem_mb=20)

    outcome = await testbed.run(job)

    assert outcome.ending in ("exited", "out-of-memory")  # Slurm names it only where it has cgroups
    assert outcome.stages[0].exit_status != 0
    await until(lambda: not processes_of(job))


async def test_a_vanished_job_is_lost_and_can_never_start(testbed, wrappers):
    wrappers.add("sbatch", HELD)
    wrappers.add("squeue", "true")
    wrappers.add("sacct", "exit 1")
    job = testbed.job("echo ran")
    job_id = await testbed.cluster.submit(job)

    outcome = await testbed.wait(job, job_id)
    wrappers.remove("squeue")
    slurm_says("scontrol", "release", job_id)
    await until(lambda: queued(job, "completed"))

    assert (outcome.ending, log(job)) == ("lost", "")


async def test_a_silent_controller_loses_no_job_and_delays_no_result(testbed, wrappers):
    wrappers.add("sbatch", HELD)
    wrappers.add("squeue", UNREACHABLE)
    job, seen = testbed.job("true"), []
    job_id = await testbed.cluster.submit(job)
    waiting = asyncio.create_task(testbed.wait(job, job_id, seen.append))

    await until(lambda: wrappers.calls("squeue") > 3)
    slurm_says("scontrol", "release", job_id)

    assert statuses(await waiting) == [("run", 0)]
    assert "Unable to contact" in seen[0].reason


async def test_a_root_that_the_nodes_cannot_see_is_explained(testbed, wrappers):
    wrappers.add("sbatch", """real "$@" --wrap='exec /bin/sh /nowhere/job.sh'""")

    outcome = await testbed.run(testbed.job("true"))

    assert (outcome.ending, "root folder" in outcome.detail) == ("rejected", True)


async def test_slurm_is_asked_once_for_all_jobs_and_not_at_all_for_none(testbed, wrappers, monkeypatch):
    testbed.site = replace(testbed.site, poll_interval=3600)
    await testbed.reconnect()
    wrappers.add("sbatch", HELD)
    wrappers.add("squeue")
    wrappers.add("sacct")
    monkeypatch.setenv("SQUEUE_PARTITION", "gpu")
    jobs, seen = [testbed.job("true") for _ in range(6)], []
    job_ids = [await testbed.cluster.submit(job) for job in jobs]
    assert wrappers.calls("squeue") == 0

    waiting = asyncio.gather(*(testbed.wait(*pair, seen.append) for pair in zip(jobs, job_ids, strict=True)))
    await until(lambda: len(seen) == len(jobs))
    slurm_says("scontrol", "release", ",".join(job_ids))

    assert {outcome.ending for outcome in await waiting} == {"exited"}
    assert (wrappers.calls("squeue"), wrappers.calls("sacct")) == (1, 0)
