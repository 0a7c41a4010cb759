"""The workflow that init writes, run by act against the stand-in GitHub and real Slurm."""

import os
import signal
import subprocess

import pytest

from labhand.store import lease, record
from tests import toy
from tests.lab_setup import act, standins

pytestmark = pytest.mark.slow

WAKE = {"action": "created", "comment": {"body": "/wake $(touch injected)"}}
SLURM = {"kind": "slurm", "partition": "cpu", "poll_interval": "2s"}
BRIEF = toy.brief(
    toy.OPTIMIZE,
    metric="{name: loss, goal: minimize, noise: none}",
    search="{file: config.json, space: {x: {choices: [3]}}}",
    budget="{runs: 10}",
    resources="{time: 4m}",
)
# Every run waits until the test opens the gate, which it sees through `data`.
TRAIN = """\
import json, os, time
while not os.path.exists("{gate}/open"):
    time.sleep(0.1)
json.dump({{"loss": (json.load(open("config.json"))["x"] - 3) ** 2}}, open("results.json", "w"))
"""


class Campaign:
    def __init__(self, ada):
        self.ada, self.gate = ada, toy.write(ada.folder / "data", {"empty": ""})
        self.repo = ada.hub.add_repository("lab/toy", toy.files() | {"train.py": TRAIN.format(gate=self.gate)})
        ada.with_lab(SLURM | {"data_roots": [str(self.gate)]})
        body = BRIEF.replace("---\n", f"---\ndata: [{self.gate}]\n", 1)
        ada.hub.rest("ada").post("/repos/lab/toy/issues", json={"title": "Tune x", "body": body}).raise_for_status()

    @property
    def state(self):
        return record.load(self.ada.root / "campaigns" / f"{self.repo.id}-1" / "record")

    def jobs(self, *options):
        """Slurm's own list of this campaign's jobs."""
        listing = subprocess.check_output(["squeue", "--noheader", "--format=%j", *options], text=True).split()
        return [name for name in listing if self.state and self.state.opened.id in name]

    def has_a_running_job(self):
        return toy.eventually(lambda: self.jobs("--states=running"), 200)

    def finishes_with_each_job_run_once(self):
        (self.gate / "open").touch()
        toy.eventually(lambda: "labhand:in-review" in self.repo.issues[1].labels, 200)
        jobs = self.jobs("--states=all")
        assert len(jobs) == len(set(jobs)) == len(self.state.runs)
        assert all(run.receipt for run in self.state.runs.values()) and len(self.repo.pulls) == 1
        assert sum(one.body.startswith("<!-- labhand:status") for one in self.repo.issues[1].comments) == 1


@pytest.fixture
def campaign(ada, slurm):
    campaign = Campaign(ada)
    yield campaign
    (campaign.gate / "open").touch()


def test_an_idle_shift_installs_each_pin_once_and_other_comments_start_none(ada, shift):
    ada.with_lab()
    newer, older = standins.source(ada.folder / "source", "v2"), ada.file("labhand.pin")

    assert "Fetch" not in shift("issue_comment", WAKE | {"comment": {"body": "Nice board."}}).succeeds().log
    first = shift("issue_comment", WAKE).succeeds().log
    ada.control.push("ada", {"labhand.pin": newer})
    upgraded = shift("workflow_dispatch").succeeds().log
    ada.control.push("ada", {"labhand.pin": older})
    rolled_back = shift("schedule").succeeds().log

    assert "Installing" in first and "labhand at v1" in first and "injected" not in first
    assert "Installing" in upgraded and "labhand at v2" in upgraded
    assert "Installing" not in rolled_back and "labhand at v1" in rolled_back
    assert not ada.control.dispatches and ada.control.pinned[0].comments


def test_a_shift_without_the_apps_secrets_does_not_act_as_the_account(ada, shift):
    ada.with_lab().control.secrets.clear()

    def log():
        run = shift()
        assert run.process.wait(60) != 0
        return run.log

    assert any("Run labhand lab init" in log() for _ in range(4))  # act can lose what a very short step prints


def test_a_shift_hands_over_with_jobs_running(ada, campaign, shift):
    first = shift("issue_comment", WAKE, length="12s")
    running = campaign.has_a_running_job()
    first.succeeds()

    assert [(one.event, one.name) for one in ada.control.dispatches] == [("repository_dispatch", "labhand-shift")]
    assert ada.control.workflow_runs and set(running) <= set(campaign.jobs("--states=running"))
    shift("repository_dispatch", {"action": "labhand-shift"})
    campaign.finishes_with_each_job_run_once()


@pytest.mark.long
@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGINT], ids=["killed", "cancelled"])
def test_the_next_shift_repairs_one_that_was_killed_or_cancelled(ada, campaign, shift, end):
    first = shift()
    campaign.has_a_running_job()

    os.kill(lease.holder(ada.root).pid, end)

    assert (first.process.wait(60) == 0) == (end == signal.SIGINT)
    shift()
    campaign.finishes_with_each_job_run_once()


@pytest.mark.long
def test_the_real_labhand_installs_from_its_pin(ada, shift):
    source = act.copy_of_this_labhand(ada.folder / "real")
    ada.source = standins.tagged(source, "v1")
    ada.with_lab()

    assert "Installing" in shift().succeeds().log
    (labhand,) = ada.folder.glob("act/**/labhand/*/venv/bin/labhand")
    again = subprocess.run([labhand, "lab", "init", "lab"], env=ada.environment, capture_output=True, text=True)
    assert again.stdout == "Nothing to change.\n", again.stderr  # so its wheel holds the templates and the action
