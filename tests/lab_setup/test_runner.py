import json
import os
import signal
import subprocess

import pytest

from cluster_runner.actions_runner.home import Admitted, Home, RunnerError
from labhand.setup import workflow
from tests import toy
from tests.lab_setup import standins

pytestmark = pytest.mark.slow

OTHERS = "MAILTO=ada\n0 3 * * * backup\n"
OURS = {
    "GITHUB_EVENT_NAME": "schedule",
    "GITHUB_REPOSITORY": "lab/renamed",
    "GITHUB_REPOSITORY_ID": "7",
    "GITHUB_REF": "refs/heads/main",
    "GITHUB_WORKFLOW_REF": "lab/renamed/.github/workflows/labhand.yml@refs/heads/main",
}


def pid(ada):
    return int((ada.runner_folder / "pid").read_text().split()[1])


def statuses(ada):
    return [runner.status for runner in ada.control.runners]


def test_a_runner_is_installed_kept_alive_by_cron_and_removed(ada, slurm):
    ada.environment["SLURM_CONF"] = os.environ["SLURM_CONF"]
    ada.init()
    table, before = toy.write(ada.home, {"crontab.table": OTHERS}) / "crontab.table", ada.commits()

    ada.runner("--root", ada.root, "--partition", "cpu")

    assert statuses(ada) == ["online"] and "labhand-c" in ada.control.runners[0].labels
    assert ada.commits() == before + 1 and '"labhand-c"' in ada.file(workflow.PATH)
    assert ada.file("clusters/c.yaml") == f"kind: slurm\nroot: {ada.root}\nrunner: labhand-c\npartition: cpu"
    assert ada.runner_folder.stat().st_mode & 0o077 == 0
    assert list(ada.runner_folder.glob("runner/_work/_tool/labhand/*/installed"))
    seen = json.loads((ada.runner_folder / "runner/environment.json").read_text())
    assert seen["ACTIONS_RUNNER_HOOK_JOB_STARTED"] == str(ada.runner_folder / "admit.sh")
    assert "SLURM_CONF" in seen and "GH_TOKEN" not in seen

    first, entry = pid(ada), table.read_text().removeprefix(OTHERS).removeprefix("* * * * * ")
    assert ada.lab("runner")["changes"] == []
    subprocess.run(entry, shell=True, check=True)  # cron's next minute
    assert pid(ada) == first
    os.kill(first, signal.SIGTERM)
    toy.eventually(lambda: statuses(ada) == ["offline"])
    toy.eventually(lambda: not Home(ada.runner_folder).is_running)
    subprocess.run(["setsid", "--fork", "sh", "-c", entry], check=True)
    toy.eventually(lambda: statuses(ada) == ["online"])

    ada.runner("--remove")

    assert statuses(ada) == [] and table.read_text() == OTHERS and not ada.runner_folder.exists()


def test_systemd_is_preferred_and_a_runner_that_github_dropped_is_registered_again(ada):
    standins.programs(ada.bin, systemctl=standins.SYSTEMCTL, loginctl=standins.LOGINCTL)
    ada.with_lab().runner()

    (unit,) = ada.home.glob(".config/systemd/user/*.service")
    assert "KillMode=process" in unit.read_text() and "ConditionHost=" in unit.read_text()
    assert (ada.home / "lingers").exists() and not (ada.home / "crontab.table").exists()

    os.kill(pid(ada), signal.SIGKILL)
    ada.control.runners.clear()
    ada.runner("--keep-alive", "cron")
    assert statuses(ada) == ["online"] and not unit.exists()


def test_scrontab_is_the_last_resort(ada):
    standins.programs(ada.bin, crontab=standins.FORBIDDEN)
    assert "enable-linger" in ada.with_lab().runner(status=1)["reason"]
    assert not ada.runner_folder.exists()

    slurm_starts_it = 'sed -n "s/^[* ]*\\//\\//p" "$table" | setsid --fork sh >/dev/null 2>&1; exit'
    scrontab = standins.CRONTAB.replace('exec cat >"$table"', f'{{ cat >"$table"; {slurm_starts_it}; }}')
    standins.programs(ada.bin, scrontab=scrontab)
    ada.runner("--scron", "--qos=workflow --time=30-0")

    assert (ada.home / "scrontab.table").read_text().splitlines()[0].endswith("--qos=workflow --time=30-0")
    assert statuses(ada) == ["online"] and ada.runner()["changes"] == []


def test_another_machine_does_not_take_a_working_runners_place(ada):
    ada.with_lab().runner()

    refused = ada.runner(status=2, XDG_DATA_HOME=str(ada.folder / "elsewhere"))

    assert "--remove" in refused["said"] and statuses(ada) == ["online"]


def test_a_pin_that_cannot_be_fetched_registers_nothing(ada):
    ada.with_lab().control.push("ada", {"labhand.pin": ada.source.replace("@v1", "@v9")})

    assert "Correct labhand.pin" in ada.runner(status=1)["reason"]
    assert statuses(ada) == []


def test_a_damaged_download_is_not_unpacked(tmp_path):
    with pytest.raises(RunnerError, match="checksum"):
        Home(tmp_path).unpack([standins.runner_archive("")], "0" * 64)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "change",
    [
        *({"GITHUB_EVENT_NAME": event} for event in (*workflow.EVENTS, "pull_request", "pull_request_target", "push")),
        {"GITHUB_REPOSITORY_ID": "8"},
        {"GITHUB_REF": "refs/heads/topic"},
        {"GITHUB_WORKFLOW_REF": "lab/renamed/.github/workflows/other.yml@refs/heads/main"},
        {"GITHUB_WORKFLOW_REF": "lab/renamed/.github/workflows/labhand.yml@refs/tags/main"},
        {"GITHUB_WORKFLOW_REF": ""},
    ],
    ids=str,
)
def test_the_hook_admits_only_our_workflow_and_ends_any_other_job(tmp_path, change):
    home = Home(tmp_path)
    home.program.mkdir()
    home.write(home.outdated(Admitted(7, workflow.PATH, "refs/heads/main", workflow.EVENTS), {}))
    standins.programs(tmp_path, **{"Runner.Worker": '#!/bin/sh\nbash -e admit.sh\necho "a step with if: always()"\n'})

    variables = {"PATH": os.environ["PATH"]} | OURS | change
    job = subprocess.run(["./Runner.Worker"], cwd=tmp_path, env=variables, capture_output=True, text=True)

    admitted = change.get("GITHUB_EVENT_NAME") in workflow.EVENTS
    assert ("a step" in job.stdout, (tmp_path / "refusals").exists()) == (admitted, not admitted)
