"""A script stands in for nvidia-smi, and answers from files."""

import asyncio
import os
import uuid
from dataclasses import replace

import pytest

from cluster_runner import gpus
from cluster_runner.cluster import connect
from cluster_runner.workstation import survey
from labhand.coordinator import local_brief
from labhand.lab import Lab
from labhand.store.code import Code
from tests import toy
from tests.machines.conftest import log, until
from tests.standins import nvidia_smi

SHOW = "echo $CUDA_VISIBLE_DEVICES"


@pytest.fixture
def smi(wrappers, monkeypatch):
    monkeypatch.setattr(survey, "PREFIX", uuid.uuid4().hex)  # other tests' jobs are not in line
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return nvidia_smi.install(wrappers.folder)


def given(job):
    return [int(name[4]) for name in log(job).split(",")]


async def test_a_job_gets_the_idlest_that_nobody_uses(workstation, smi):
    job = workstation.job(SHOW, gpus=2, gpu_type="a100")

    await workstation.run(job)

    assert given(job) == [3, 2]


async def test_it_keeps_to_those_the_user_chose(workstation, smi, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,GPU-4")
    job = workstation.job(SHOW, gpus=1)

    await workstation.run(job)

    assert given(job) == [4]


async def test_coordinators_never_share_a_gpu_and_the_next_job_waits_for_one(workstation, smi):
    *first, last = jobs = [workstation.job(f"{SHOW}; sleep 300", gpus=1) for _ in range(4)]
    others = [connect(replace(workstation.site, root=workstation.folder / job.name / "root")) for job in first]
    await asyncio.gather(*(other.submit(job) for other, job in zip(others, first, strict=True)))
    for other in others:
        await other.close()
    await until(lambda: all(map(log, first)))
    seen = []
    submitting = asyncio.create_task(workstation.cluster.submit(last, seen.append))
    await until(lambda: seen)
    assert (seen[0].reason, log(last)) == ("GPUs are in use: it needs 1, with 0 free", "")

    await workstation.cancel(first[1])
    await submitting
    await until(lambda: log(last))

    assert sorted(given(job) for job in jobs[:3]) == [[2], [3], [4]]
    assert given(last) == given(first[1])


async def test_two_who_wait_to_submit_one_job_run_it_once(workstation, smi):
    job, seen, second = workstation.job("echo ran", gpus=3), [], connect(workstation.site)
    both = asyncio.gather(*(cluster.submit(job, seen.append) for cluster in (workstation.cluster, second)))
    await until(lambda: len(seen) == 2)

    (smi / "apps").write_text("")
    one, other = await both
    await workstation.wait(job, one)
    await second.close()

    assert (one, log(job)) == (other, "ran\n")


async def test_a_broken_driver_is_waited_out_and_the_wait_can_be_cancelled(workstation, smi, wrappers):
    wrappers.add("nvidia-smi", "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18")
    job, seen = workstation.job("echo ran", gpus=1), []
    submitting = asyncio.create_task(workstation.cluster.submit(job, seen.append))
    await until(lambda: seen)

    await workstation.cancel(job)

    assert ((await submitting).ending, log(job), "mismatch" in seen[0].reason) == ("cancelled", "", True)


@pytest.mark.parametrize(
    ("command", "asked", "key", "says"),
    [
        ("true", {"gpus": 6}, "resources.gpus", "has 4 NVIDIA A100-SXM4-80GB, 1 NVIDIA RTX A6000"),
        ("true", {"gpus": 1, "gpu_type": "a10"}, "resources.gpu_type", "asks for 1 a10"),
        ("true", {"gpus": 5}, "resources.gpus", "asks for 5 GPU of one model"),
        ("CUDA_VISIBLE_DEVICES=1 true", {"gpus": 1}, "run", "labhand sets it"),
    ],
)
async def test_what_can_never_run_is_refused_at_intake_and_by_the_machine(workstation, smi, command, asked, key, says):
    path = toy.write(workstation.work, toy.files() | {"BRIEF.md": toy.brief(toy.SEARCH, run=command, resources=asked)})
    with local_brief.inspect(path / "BRIEF.md", local_brief.read(path / "BRIEF.md", Lab()), Lab()) as local:
        [problem] = await asyncio.to_thread(local.problems)

    outcome = await workstation.run(workstation.job(command, **asked))

    assert (problem.key, says in problem.message) == (key, True)
    assert (outcome.ending, says in outcome.detail) == ("rejected", True)


def test_a_campaign_gets_a_slot_for_each_runs_worth_of_gpus(tmp_path, smi, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    brief = toy.brief(toy.SEARCH, slots=None, resources="{gpus: 2, gpu_type: A100}")
    path = toy.write(tmp_path, toy.files() | {"BRIEF.md": brief}) / "BRIEF.md"

    with local_brief.inspect(path, local_brief.read(path, Lab()), Lab()) as local:
        assert (local.problems(), local.opened(Code(tmp_path / ".git").create()).slots) == ([], 2)


@pytest.mark.parametrize(
    ("command", "picks"),
    [
        ("export @=0,1; a", True),
        ("unset @; a", True),
        ("env -u @ a", True),
        ("python -c \"os.environ['@'] = '1'\"", True),
        ("echo $@ ${@:-none}", False),
        ('env @="$@" a', False),
    ],
)
def test_which_commands_pick_their_own(command, picks):
    assert gpus.picks_its_own(command.replace("@", gpus.VARIABLE)) == picks
