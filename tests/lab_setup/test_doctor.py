import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from labhand.setup import workflow
from tests import toy
from tests.lab_setup import standins
from tests.lab_setup.test_shift import SLURM, WAKE
from tests.standins.model import ScriptedModel, call

pytestmark = pytest.mark.slow


def with_status(checks, status):
    found = {}
    for check in (check for check in checks if check["status"] == status):
        found[check["link"]] = f"{found.get(check['link'], '')}{check['detail']} {check['fix']}\n"
    return found


def answers(turn):
    yield call("ready")


@pytest.fixture
def model():
    with ScriptedModel(answers) as model:
        yield model


def agent(model, **changes):
    return {"model": "openai:scripted", "base_url": f"{model.url}/v1", "key_env": "TEST_MODEL_KEY", **changes}


def test_live_proves_a_healthy_lab_and_cleans_up(ada, slurm, bubblewrap, shift, model):
    ada.environment["SLURM_CONF"] = os.environ["SLURM_CONF"]
    ada.with_lab(SLURM, agents={"default": agent(model)}, admins=["ada"]).runner()
    control = ada.control

    runs = []

    def github_starts_shifts():
        wakes = sum(one.method == "DELETE" and "/comments/" in one.path for one in ada.hub.requests)
        if wakes > len(runs) and all(run.process.poll() is not None for run in runs):
            runs.append(shift("issue_comment", WAKE))

    with ThreadPoolExecutor() as pool:
        doctor = pool.submit(ada.doctor, "--live", "--wait", 120, TEST_MODEL_KEY="sk-test")
        toy.eventually(lambda: github_starts_shifts() or doctor.done(), 280)
        checks = doctor.result()

    assert {check["status"] for check in checks} == {"ok"}
    assert {"App", "runner c", "cluster c", "sandbox c", "harness", "model default", "live c"} <= {
        check["link"] for check in checks
    }
    assert [thread for thread in control.threads.values() if thread.state == "open"] == control.pinned
    branches = {ref.removeprefix("refs/heads/") for ref in control.refs() if ref.startswith("refs/heads/")}
    assert branches == {"main", "labhand/ledger-c", "labhand/record-2"}
    assert not list(ada.root.glob("doctor-*"))


@pytest.mark.long
def test_every_broken_link_is_named_with_its_fix(ada, slurm, bubblewrap, model):
    ada.environment["SLURM_CONF"] = os.environ["SLURM_CONF"]
    ada.with_lab(SLURM | {"partition": "nowhere"}, agents={"default": agent(model, base_url=f"{model.url}/wrong")})
    ada.runner()
    control = ada.control
    control.push("ada", {workflow.PATH: "name: edited\n", "labhand.pin": "main\n"})
    del control.secrets["TEST_MODEL_KEY"]
    ada.hub.app_permissions |= {"issues": "read", "workflows": "write"}
    ada.hub.rest("ada").patch(f"/repos/{control.full_name}/issues/1", json={"state": "closed"})
    ada.stop_runners()
    control.runners[0].status = "offline"
    (ada.runner_folder / "runner/.env").write_text("")
    (ada.home / "crontab.table").write_text("")

    checks = ada.doctor("--live", status=1, TEST_MODEL_KEY="sk-test")

    broken = with_status(checks, "broken")
    assert broken.keys() == {"pin", "workflow", "board", "secrets", "App", "runner c", "cluster c", "model default"}
    assert all("labhand lab init" in broken[link] for link in ("pin", "workflow", "board"))
    assert "gh secret set TEST_MODEL_KEY" in broken["secrets"]
    assert "issues: write, workflows: no access" in broken["App"]
    assert all(words in broken["runner c"] for words in ("offline", "hook", "reboot", "labhand lab runner"))
    assert "partition" in broken["cluster c"] and "base_url" in broken["model default"]
    assert "live c" in with_status(checks, "skipped") and len(control.issues) == 1

    ada.init(TEST_MODEL_KEY="sk-test")
    ada.runner("--partition", "cpu")
    assert with_status(ada.doctor(status=1), "broken").keys() == {"App"}


def test_a_node_without_a_sandbox_is_found(ada):
    ada.with_lab({"runner": None})
    standins.programs(ada.bin, bwrap="#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")

    broken = with_status(ada.doctor(status=1), "broken")

    assert broken.keys() == {"sandbox c"} and "No permissions" in broken["sandbox c"]


def test_a_member_on_a_laptop_is_told_what_could_not_be_seen(ada):
    ada.with_lab().keys.unlink()
    variables = ada.environment | {"GH_TOKEN": ada.hub.add_user("grace")}

    done = subprocess.run([toy.LABHAND, "lab", "doctor", "lab"], env=variables, capture_output=True, text=True)

    skipped = [line[9:].partition(":")[0] for line in done.stdout.splitlines() if line.startswith("skipped")]
    assert (done.returncode, skipped) == (0, ["secrets", "App", "runner c", "cluster c", "agents"]), done


@pytest.mark.long
def test_live_cleans_up_when_no_coordinator_answers(ada):
    ada.with_lab({"runner": None, "root": str(ada.folder / "far/away")})

    broken = with_status(ada.doctor("--live", "--wait", 1, status=1), "broken")

    assert "No coordinator answered" in broken["live c"]
    assert ada.control.refs().keys() == {"refs/heads/main"} and ada.control.issues[2].state == "closed"
