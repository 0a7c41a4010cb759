import asyncio
import os
import shlex
import subprocess
import uuid
from dataclasses import replace

import pytest

from cluster_runner.job import Job, Resources, Stage
from cluster_runner.slurm import cluster as slurm_cluster
from cluster_runner.ssh import cluster as ssh
from cluster_runner.ssh import fetching, framing
from tests.machines.conftest import queued, until

pytestmark = pytest.mark.slow


@pytest.fixture
async def cluster(remote, monkeypatch):
    monkeypatch.setattr(slurm_cluster, "LEAST_PATIENCE", 0)
    await remote.account()  # a host that has never answered is not waited for
    cluster = ssh.connect(remote)
    yield cluster
    await cluster.close()


def job_for(far, command="echo ran"):
    name = f"test-{uuid.uuid4().hex[:12]}"
    stage = Stage("run", command, far.top, {"PATH": os.defpath}, None)
    return Job(name, far.root / name, (stage,), Resources(1, 0, None, 200, 120))


async def see_through(cluster, job):
    answer = await cluster.submit(job)
    return await cluster.wait(job.name, job.folder, answer, lambda _: None) if isinstance(answer, str) else answer


@pytest.mark.parametrize("done", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("step", ["claim outcome", "job.sh &&", "sbatch --parsable"])
async def test_a_cut_at_any_step_of_a_submission_gives_one_job(far, cluster, monkeypatch, step, done):
    job, reached, request = job_for(far), far.top / "reached", framing.request

    def held_at_the_step(script, marker, data):
        if step in script and not reached.exists():
            script = f"({script if done else 'true'}\n); touch {reached}; sleep 5"
        return request(script, marker, data)

    monkeypatch.setattr(framing, "request", held_at_the_step)
    running = asyncio.create_task(see_through(cluster, job))
    await until(reached.exists)
    far.relay.cut()

    assert (await running).ending == "exited"
    assert (job.folder / "run.log").read_text() == "ran\n"
    assert len(queued(job)) == 1


async def test_a_running_job_is_cancelled_and_one_cancelled_first_never_starts(far, cluster):
    running, early = job_for(far, "echo ran; sleep 100"), job_for(far)
    outcome = asyncio.create_task(see_through(cluster, running))
    await until((running.folder / "run.log").exists)
    for job in (running, early):
        await cluster.cancel(job.name, job.folder)

    assert (await outcome).ending == (await see_through(cluster, early)).ending == "cancelled"
    assert (early.folder / "claim").read_text() == "withdrawn\n" and not queued(early)


async def test_a_job_whose_files_cannot_be_unpacked_runs_nothing(far, cluster):
    job = replace(job_for(far), prepare="cat /no/such/archive\necho went on")

    outcome = await see_through(cluster, job)

    assert (outcome.ending, outcome.stages) == ("lost", ())
    assert (job.folder / "run.log").read_text() == "cat: /no/such/archive: No such file or directory\n"


async def test_only_plain_files_within_the_cap_come_back(far, remote, monkeypatch):
    monkeypatch.setattr(fetching, "MOST_BYTES", 1000)
    monkeypatch.setattr(fetching, "LOG_BYTES", 4)
    folder = far.root / "job"
    there = shlex.quote(str(folder))
    await remote.link.output(f"""mkdir -p {there}/out/deep && cd {there} && echo secret >../key
        echo the end >run.log; echo 1 >'out/deep/a é '; ln 'out/deep/a é ' out/twin; head -c 2000 /dev/zero >out/large
        ln -s ../../key out/link; ln -s ../.. out/up; mkfifo out/pipe; echo 2 >'out/two\n9 lines'""")

    fetched = await fetching.fetch(remote, folder, ["run.log", "score.log"], ["out"])

    mirror = remote.mirrored(folder)
    came = {str(path.relative_to(mirror)): path.read_text() for path in mirror.rglob("*") if not path.is_dir()}
    assert came == {"run.log": "end\n", "out/deep/a é ": "1\n", "out/twin": "1\n"}
    hashes = subprocess.run(["sha256sum", "run.log", "out/large"], cwd=folder, capture_output=True, text=True).stdout
    assert "".join(f"{one.sha256}  {one.name}\n" for one in fetched.left) == hashes
    assert fetched.unnamed == 1


async def test_a_file_that_does_not_match_its_hash_is_not_kept(far, remote, monkeypatch):
    folder, request = far.root / "job", framing.request
    await remote.link.publish(folder / "out/number", b"1\n")
    changing = "echo 2 >>out/number; tar -cf"
    monkeypatch.setattr(framing, "request", lambda script, *rest: request(script.replace("tar -cf", changing), *rest))

    with pytest.raises(OSError, match="did not match their hashes"):
        await fetching.fetch(remote, folder, ["run.log"], ["out"])
    assert not remote.mirrored(folder / "out/number").exists()
