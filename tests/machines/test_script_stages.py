"""What the job script does around a stage: its marks, the hardware, secrets and the warning."""

import os
import shlex
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from cluster_runner import script, trace
from cluster_runner.folder import JobFolder
from cluster_runner.job import GPU_USE, Hardware, Stage
from tests.machines.conftest import changed, log, processes_of, slurm_says, statuses, until

KEY = "k3y/with.*[odd]\\1 & 'quotes' $HOME é^"
PEM = "{\nfirst-line-of-a-key\nsecond-line-of-a-key\n}"
SECRETS = {"KEY": KEY, "PEM": PEM, "EMPTY": ""}


def files_with_secrets(job):
    files = (path for path in job.folder.rglob("*") if path.is_file())
    return [path.name for path in files if b"k3y" in path.read_bytes() or b"-of-a-key" in path.read_bytes()]


def run_script(job, tmp_path, **variables):
    folder = JobFolder(job.folder)
    subprocess.run(folder.write_script(job, tmp_path / "bell"), env={"PATH": os.environ["PATH"], **variables})
    return folder.trace().own_outcome()


async def test_a_stage_knows_its_job_and_deadline_and_cannot_slip_away(machine):
    job = machine.job("setsid sh -c 'touch away; sleep 300' & until [ -e away ]; do sleep 0.01; done", "env")

    outcome = await machine.run(job)

    assert {f"LABHAND_JOB={job.name}", f"LABHAND_DEADLINE={int(outcome.started) + 120}"} <= set(
        log(job, "score").split()
    )
    await until(lambda: not processes_of(job))


@pytest.mark.parametrize(
    ("gpus", "answer", "model"),
    [(2, "echo NVIDIA A100; echo NVIDIA A100", "NVIDIA A100"), (2, "echo No devices; exit 6", ""), (0, "echo A", "")],
)
async def test_the_hardware_is_recorded_whatever_the_payload_says(workstation, wrappers, tmp_path, gpus, answer, model):
    wrappers.add("nvidia-smi", f'case "$*" in *--id=2,3*) {answer};; *) echo Another;; esac')
    job = workstation.job("echo cpu Forged; echo gpu Forged", gpus=gpus)

    hardware = run_script(job, tmp_path, CUDA_VISIBLE_DEVICES="2,3").hardware

    assert hardware.gpu == model
    assert hardware.cpu and hardware.cpu.split()[-1] in Path("/proc/cpuinfo").read_text()


def test_the_first_note_counts_and_ends_no_stage():
    parsed = trace.parse("1 c1 0\n", "cpu EPYC 7763\nstart run 0\ngpu RTX 6000\nwarned\ncpu Forged\nexit 0 2000\n")

    assert (parsed.hardware, parsed.warned) == (Hardware("EPYC 7763", "RTX 6000"), True)
    assert statuses(parsed) == [("run", 0)]


async def test_secrets_reach_the_stage_and_nothing_that_lasts(machine, sandbox):
    command = 'printf %s "$KEY$PEM${EMPTY-unset}" >got; '
    command += 'printf "\\0a%sb %s\\n%s" "$KEY" "$KEY" "$PEM"; until [ -e go ]; do sleep 0.05; done; exit 3'
    job = changed(machine.job(command, sandbox=sandbox), secrets=SECRETS)
    job_id = await machine.start(job)

    (machine.work / "go").touch()
    outcome = await machine.wait(job, job_id)

    assert (statuses(outcome), (machine.work / "got").read_text()) == ([("run", 3)], KEY + PEM)
    assert log(job) == "\0a[redacted]b [redacted]\n{\n[redacted]\n[redacted]\n}"
    assert files_with_secrets(job) == []


async def test_no_program_is_started_with_a_secret_on_its_command_line(workstation, wrappers, tmp_path):
    for program in ("env", "grep", "sed", "setsid"):
        wrappers.add(program, f'echo "$*" >>{tmp_path}/lines; real "$@"')
    job = changed(workstation.job('echo "$KEY"', "echo ${KEY-unset}"), secrets=SECRETS)

    run_script(job, tmp_path)

    assert (log(job), log(job, "score")) == ("[redacted]\n", "unset\n")
    lines = (tmp_path / "lines").read_text()
    assert "LABHAND_JOB" in lines and "k3y" not in lines


async def test_a_cancelled_job_keeps_no_secret(machine):
    job = changed(machine.job('echo "$KEY"; sleep 300'), secrets=SECRETS)
    job_id = await machine.start(job)

    await machine.cancel(job)
    await machine.wait(job, job_id)

    assert (log(job).splitlines()[0], files_with_secrets(job)) == ("[redacted]", [])


@pytest.mark.slow
@pytest.mark.usefixtures("little_patience")
async def test_nor_does_one_that_was_killed_or_never_started(testbed, wrappers):
    killed = changed(testbed.job('echo "$KEY"; sleep 300'), secrets=SECRETS)
    job_id = await testbed.start(killed)
    assert "k3y" not in slurm_says("scontrol", "write", "batch_script", job_id, "-")
    for process in sorted(processes_of(killed), key=psutil.Process.create_time):
        process.send_signal(signal.SIGKILL)
    await testbed.wait(killed, job_id)

    wrappers.add("sbatch", 'real --hold "$@"')
    held, refused = (changed(testbed.job("true"), secrets=SECRETS) for _ in range(2))
    await testbed.cluster.submit(held)
    await testbed.cancel(held)
    wrappers.add("sbatch", "echo Refused >&2; exit 1")
    await testbed.cluster.submit(refused)

    assert [files_with_secrets(job) for job in (killed, held, refused)] == [[], [], []]
    assert subprocess.run(script.tidy_command(killed.name, killed.folder)).returncode == 0


def test_a_secrets_name_is_a_variables():
    with pytest.raises(ValueError, match="cannot name a secret"):
        Stage("run", "true", Path("/"), {}, None, {"A; id": "x"})


WARNED = """
wait_for_it='until [ -e "$LABHAND_WARNING" ]; do sleep 0.05; done; sleep 0.5'
sh -c "$wait_for_it; echo no handler" &
bash -c "trap : EXIT; $wait_for_it; echo cleans up" &
sh -c "trap 'echo trapped; exit' USR1; while :; do sleep 0.05; done" &
perl -e '$SIG{USR1} = sub { print "handled\\n"; exit }; sleep 300' &
wait
"""


@pytest.mark.slow
async def test_the_warning_reaches_those_who_listen_and_harms_nobody(machine, sandbox):
    job = replace(machine.job(WARNED, "echo ${LABHAND_WARNING-none}", sandbox=sandbox), warning=118)

    outcome = await machine.run(job)

    assert (outcome.warned, statuses(outcome)) == (True, [("run", 0), ("score", 0)])
    assert sorted(log(job).splitlines()) == ["cleans up", "handled", "no handler", "trapped"]
    assert log(job, "score") == "none\n"


@pytest.mark.parametrize("warning", [60, 500])
async def test_a_job_that_ends_in_good_time_is_not_warned(workstation, warning):
    job = replace(workstation.job('sleep 0.2; [ ! -e "${LABHAND_WARNING:?}" ]'), warning=warning)

    outcome = await workstation.run(job)

    assert (outcome.warned, statuses(outcome)) == (False, [("run", 0)])
    await until(lambda: not processes_of(job))


async def test_a_job_that_is_stopped_and_continued_carries_on(workstation):
    job = workstation.job("echo ran; until [ -e go ]; do sleep 0.05; done; exit 5")
    job_id = await workstation.start(job)

    for number in (signal.SIGSTOP, signal.SIGCONT):
        os.kill(int(job_id), number)
    (workstation.work / "go").touch()

    assert statuses(await workstation.wait(job, job_id)) == [("run", 5)]


async def test_each_gpus_load_is_noted_while_the_first_stage_runs(workstation, wrappers, tmp_path):
    wrappers.add("nvidia-smi", 'case "$*" in *utilization.gpu*--id=2,3*) echo 97; echo 0;; esac')
    job = workstation.job("echo started", gpus=2)
    waits = f"until [ -s {shlex.quote(str(job.folder / GPU_USE))} ]; do sleep 0.1; done"
    job = replace(job, stages=(replace(job.stages[0], command=waits),))

    run_script(job, tmp_path, CUDA_VISIBLE_DEVICES="2,3")

    assert (job.folder / GPU_USE).read_text().splitlines()[0].split(",")[1:] == ["97", "0"]
    await until(lambda: not processes_of(job))
