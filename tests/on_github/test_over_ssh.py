"""`serve` on a lab machine, which sees neither the cluster's folders nor Slurm."""

import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock

from labhand.store import lease, record
from tests import toy
from tests.on_github.conftest import BOT
from tests.over_ssh.rig import Far

pytestmark = pytest.mark.slow
SHORT_LEASE = "from labhand.store import lease; lease.TERM = 6; import labhand.__main__"
WAITING = "Waiting for `far`, since"


@pytest.fixture
def far(lab, slurm, tmp_path):
    far = Far(os.environ["LABHAND_TESTBED"], tmp_path)
    lab.root, lab.command = far.root, far.hidden(sys.executable, "-c", SHORT_LEASE)
    lab.cluster = {"kind": "slurm", "ssh": "far", "root": str(far.root), "poll_interval": "0.3s"}
    yield far
    lab.kill()
    far.close()


def sweep(runs=3, **changes):
    """Each run leaves a line in the project's folder."""
    run = """'echo {n} >>"$LABHAND_WORK/ran"; sleep 1'"""
    settings = {"kind": "sweep", "run": run, "grid": f"{{n: {list(range(runs))}}}", "resources": "{time: 1m}"}
    return toy.brief(settings, slots=1, **changes)


def ran(root):
    return sorted(int(line) for file in root.glob("work/*/ran") for line in file.read_text().split())


def go_dark(far):
    far.relay.down = True
    far.relay.cut()


@pytest.mark.long
def test_an_issue_becomes_a_pull_request_through_a_wiped_disk_while_github_is_behind(lab, far):
    issue = lab.with_project().start().open_issue(toy.brief(toy.OPTIMIZE)).reaches("running")
    lab.hub.down = True
    lab.until(lambda: issue.campaign.certification)
    lab.kill()
    before = issue.campaign
    shutil.rmtree(lab.disk)

    lab.start().until(lambda: issue.campaign.seq > before.seq)
    lab.hub.down = False
    issue.reaches("in-review").says("**Improved.**")

    assert (issue.campaign.opened.id, issue.campaign.certification) == (before.opened.id, before.certification)
    assert lab.repo.git("rev-parse", issue.pull.head) == before.candidates["c1"].commit
    logs = [log.read_text() for log in far.root.glob("runs/*/*/run.log")]
    assert [log.count("trained with") for log in logs] == [1] * issue.campaign.spent.runs
    assert len(issue.bot_comments) == 2


def test_kill_9_and_a_wiped_disk_repeat_nothing_and_a_second_coordinator_is_refused(lab, far):
    issue = lab.with_project().start().open_issue(sweep()).reaches("running")
    command = [*lab.process.args, "--state", lab.disk.with_name("another")]
    lab.until(lambda: len(ran(far.root)) == 2)
    lab.kill()
    shutil.rmtree(lab.disk)

    lab.start()
    issue.reaches("done")
    lab.until((issue.folder / "settled").exists)
    second = subprocess.run(command, env=lab.environment(), capture_output=True, text=True)

    assert ran(far.root) == [0, 1, 2] and issue.campaign.spent.runs == 3
    assert second.returncode == 1 and f"in use by labhand's process {lab.service.pid}" in second.stderr
    lab.stop()
    assert not lease.holder(far.root)


@pytest.mark.long
def test_campaigns_wait_for_a_cluster_that_is_away_and_those_of_another_do_not(lab, far, tmp_path):
    lab.more_clusters = {"near": {"kind": "workstation", "root": str(tmp_path / "near")}}
    issue = lab.with_project().start().open_issue(sweep(cluster="c"))
    lab.until(lambda: ran(far.root))
    go_dark(far)
    issue.says(WAITING)
    status = issue.status
    lab.kill()
    shutil.rmtree(lab.disk)

    lab.start()
    late = lab.open_issue(sweep(1, cluster="c", run="'true {n}'"))
    lab.open_issue(sweep(1, cluster="near")).reaches("done")
    late.says(WAITING)
    assert issue.status.splitlines()[1] == status.splitlines()[1] and not issue.campaign.ended
    far.relay.down = False

    for one in (issue, late):
        one.reaches("done")
        lab.until(lambda one=one: WAITING not in one.status and len(one.bot_comments) == 2)
    assert ran(far.root) == [0, 1, 2]


@pytest.mark.long
def test_a_control_master_that_lapses_is_asked_for_once(lab, far):
    far.configure(f"ControlPath {far.near}/master")
    with far.master():
        issue = lab.with_project().start().open_issue(sweep(2))
        lab.until(lambda: ran(far.root))
    issue.says("@ada **labhand cannot use `far`")
    assert WAITING in issue.status and "ControlMaster" in issue.status
    issue.comment("/status")
    lab.settle()
    assert len(issue.bot_comments) == 2

    with far.master():
        issue.reaches("done").says("<!-- labhand:reply")
        lab.until(lambda: WAITING not in issue.status)

    assert ran(far.root) == [0, 1]
    asked = [body for body in issue.bot_comments if "cannot use" in body or "**Paused.**" in body]
    assert len(asked) == 1
    assert all("effect failed" in line for line in lab.log.read_text().splitlines() if '"level": "error"' in line)
    lab.log.write_text("")  # of that effect's traceback


@pytest.mark.long
def test_it_stands_back_for_a_coordinator_that_took_over_and_goes_on_from_what_that_did(lab, far):
    issue = lab.with_project().start().open_issue(sweep())
    lab.until(lambda: ran(far.root))
    go_dark(far)
    issue.says(WAITING)
    (far.root / "lease.json").write_text(lease.Holder(host="login2", pid=1, born=0, until=4e9).model_dump_json())
    theirs = record.Record(issue.folder / "record", issue.campaign, str)
    theirs.append(record.events.Concluded(state="stopped", reason="Stopped on the login node."))

    far.relay.down = False
    lab.until(lambda: "in use by labhand's process 1 on login2" in lab.log.read_text())
    written = len([one for one in lab.hub.requests if one.actor == BOT and one.method == "PATCH"])
    lab.settle()
    assert issue.campaign.seq == theirs.campaign.seq
    assert written == len([one for one in lab.hub.requests if one.actor == BOT and one.method == "PATCH"])

    (far.root / "lease.json").unlink()
    issue.reaches("stopped").says("Stopped on the login node.")


@pytest.mark.long
def test_a_workstation_is_asked_about_a_brief_and_then_runs_it(lab, far):
    lab.cluster |= {"kind": "workstation", "data_roots": [str(far.top / "data")]}
    issue = lab.with_project().start().open_issue(sweep(2, data=far.top / "data/set")).reaches("invalid")
    assert "data/set" in issue.status

    issue.edit(sweep(2))
    issue.reaches("done")

    assert ran(far.root) == [0, 1]


def test_github_is_told_nothing_that_the_cluster_does_not_have(lab, far):
    issue = lab.with_project().open_issue(sweep())
    issue.comment("/pause")
    lab.start()
    issue.reaches("paused")

    with FileLock(far.root / "lease.lock"):  # which every write there waits for
        issue.comment("/status")
        issue.says(WAITING)
        assert len(issue.bot_comments) == 1 and not issue.campaign.answers

    issue.says("<!-- labhand:reply")
    assert len(issue.campaign.answers) == 1


@pytest.mark.long
def test_a_persons_signing_key_outlasts_their_disk(lab, far):
    lab.hub.add_user("sam")
    lab.repo = lab.hub.add_repository("sam/toy", toy.files(), installed=False)
    login = {key: value for key, value in lab.hub.gh_environment("sam").items() if "proxy" not in key.lower()}
    environment = login | {"GITHUB_API_URL": lab.hub.api_url, "XDG_STATE_HOME": str(lab.disk)}
    folder = toy.write(lab.folder, {"clusters/far.yaml": far.cluster_file()})
    command = [*lab.command, "serve", "-R", "sam/toy", "--lab", folder]
    lab.process = subprocess.Popen(command, env=environment, stderr=lab.log.open("a"))
    issue = lab.open_issue(sweep(), by="sam")
    lab.until(lambda: lab.hub.pushes)
    lab.kill()
    shutil.rmtree(lab.disk)

    lab.process = subprocess.Popen(command, env=environment, stderr=lab.log.open("a"))
    lab.until((issue.folder / "settled").exists)

    assert ran(far.root) == [0, 1, 2] and not issue.campaign.foreign_commits
