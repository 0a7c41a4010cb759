import shutil
import subprocess
from pathlib import Path

import pytest

from cluster_runner import script, trace
from cluster_runner.folder import JobFolder
from cluster_runner.job import Job, Resources, Stage, StageResult
from cluster_runner.logs import tail
from cluster_runner.site import Site
from tests.machines.conftest import log, processes_of, statuses, until


def test_the_script(snapshot):
    run = Stage("run", "python train.py --note 'a b'", Path("/lab/my tree"), {"PATH": "/bin", "SEED": "1"}, None)
    score = Stage("score", "python score.py", Path("/lab/base"), {}, None)
    job = Job("digits-7", Path("/lab/jobs/7"), (run, score), Resources(2, 1, "a100", 4000, 90))

    assert script.render(job, Path("/lab/bells/digits-7")) == snapshot


@pytest.mark.slow
async def test_it_runs_as_on_macos_with_bash_for_sh_no_setsid_and_a_clock_of_seconds(workstation, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    for program in ("env", "sleep", "uname"):
        (programs / program).symlink_to(shutil.which(program))
    (programs / "date").write_text(f"#!/bin/sh\nexec {shutil.which('date')} +%s.N\n")
    (programs / "date").chmod(0o755)
    job = workstation.job("sleep 300 & echo ${BASH_VERSION:-sh}", "sleep 300", seconds=3, variables={"PATH": programs})
    _, *arguments = JobFolder(job.folder).write_script(job, tmp_path / "bell")

    subprocess.run([shutil.which("bash"), "--posix", *arguments], env={"PATH": programs}, start_new_session=True)
    outcome = await workstation.run(job)

    assert (outcome.ending, statuses(outcome)) == ("timeout", [("run", 0), ("score", None)])
    assert outcome.started.is_integer()
    assert log(job)
    await until(lambda: not processes_of(job))


def test_a_half_written_line_is_not_read():
    parsed = trace.parse("12 c1 1000\n", "start run 1000\nexit 0 3500\nstart score 3500\nexit 0 40")

    assert parsed.stages == (StageResult("run", 0, 2.5), StageResult("score", None, 0))
    assert parsed.own_outcome() is None
    assert trace.parse("12 c1 10", "").claim is None


@pytest.mark.parametrize("name", ["", "a|b", "a,b", "../a", "-a", "a b"])
def test_a_name_that_could_be_misread_is_refused(name):
    with pytest.raises(ValueError, match="cannot name a job"):
        Job(name, Path("/"), (), Resources(1, 0, None, None, 1))


@pytest.mark.parametrize(
    ("kind", "seconds", "hold"), [("slurm", 1, 120), ("slurm", 60, 120), ("slurm", 61, 180), ("workstation", 10, 13)]
)
def test_the_longest_hold_includes_rounding_and_the_time_to_kill(kind, seconds, hold):
    assert Site("a", kind, Path("/")).longest_hold(seconds) == hold


def test_the_tail_of_a_log(tmp_path):
    with (tmp_path / "log").open("wb") as huge:
        huge.seek(2**32)
        huge.write("é the end".encode())

    assert tail(tmp_path / "log", 9) == "\ufffd the end"
    assert tail(tmp_path / "missing", 9) == ""
