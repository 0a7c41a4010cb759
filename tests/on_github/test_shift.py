import json
import threading
import time

import pytest

from tests import toy
from tests.scripts import tries

pytestmark = pytest.mark.slow


def on_shift(lab, files=None):
    lab.cluster["runner"] = "login-node"
    return lab.with_project(files).with_control()


def test_a_shift_with_nothing_to_do_leaves_at_once_and_calls_nobody(lab):
    on_shift(lab).open_issue(toy.brief(toy.SEARCH, slot="2"))

    assert lab.start("--shift", "c").process.wait(60) == 0
    assert "labhand:invalid" in lab.repo.issues[1].labels and not lab.control.dispatches
    seen = len(lab.hub.requests)
    assert lab.start("--shift", "c").process.wait(60) == 0
    writes = [one.path for one in lab.hub.requests[seen:] if one.method != "GET" and "git-upload-pack" not in one.path]
    assert {path.rpartition("/")[2] for path in writes} == {"access_tokens", "graphql"}


def test_a_shift_lets_a_turn_end_and_starts_no_other_before_it_hands_over(lab):
    go_on = threading.Event()

    def script(turn):
        go_on.wait(100)
        yield from tries(3)(turn)

    lab.script = script
    issue = on_shift(lab, toy.files(sleep=1)).open_issue(toy.brief(toy.OPTIMIZE, budget="{runs: 24}"))
    lab.start("--shift", "c", "--for", "60s").until(lambda: issue.campaign and issue.campaign.open_turns)
    started = issue.campaign.opened_at
    lab.until(lambda: lab.model.requests and time.time() > started + 16)  # past the last moment to start a turn
    go_on.set()

    assert lab.process.wait(60) == 0
    assert [turn.ending for turn in issue.campaign.turns.values()] == ["ended"]
    assert len(lab.control.dispatches) == 1

    lab.start("--shift", "c")
    issue.reaches("in-review").says("**Improved.**")


def test_serve_leaves_a_runners_cluster_to_its_shift_and_starts_that(lab, tmp_path):
    other = {"kind": "workstation", "root": str(tmp_path / "other"), "runner": "login-node"}
    toy.write(lab.folder, {"clusters/far.yaml": json.dumps(other)})
    lab.settings["cluster"] = "c"
    lab.with_project(toy.files(sleep=50)).with_control().start()

    theirs = lab.open_issue(toy.brief(toy.SEARCH, cluster="far"))
    lab.until(lambda: lab.control.dispatches)
    ours = lab.open_issue(toy.brief(toy.SEARCH)).reaches("running")
    assert not theirs.bot_comments

    serve = lab.process
    try:
        lab.disk = tmp_path / "runner-disk"
        lab.start("--shift", "far")
        theirs.reaches("running").says("on far")
        theirs.edit(toy.brief(toy.SEARCH))  # a campaign stays with its coordinator for life
        lab.settle()
    finally:
        serve.kill()
        serve.wait()
    assert (theirs.campaign, len(theirs.bot_comments), len(ours.bot_comments)) == (None, 1, 1)
    assert [path.name for path in (tmp_path / "other/campaigns").iterdir()] == [theirs.folder.name]


@pytest.mark.long  # a shift is called once a minute at most
def test_an_issue_that_comes_just_after_a_call_gets_a_call_of_its_own(lab, tmp_path):
    other = {"kind": "workstation", "root": str(tmp_path / "other"), "runner": "login-node"}
    toy.write(lab.folder, {"clusters/far.yaml": json.dumps(other)})
    lab.settings["cluster"] = "c"
    lab.with_project().with_control().start().open_issue(toy.brief(toy.SEARCH, cluster="far"))
    lab.until(lambda: lab.control.dispatches)

    lab.open_issue(toy.brief(toy.SEARCH, cluster="far"))

    lab.until(lambda: len(lab.control.dispatches) == 2)


def test_a_shift_stays_for_the_approval_that_it_asked_for(lab):
    lab.settings["admins"] = ["pi"]
    issue = on_shift(lab).open_issue(toy.brief(toy.SEARCH))
    lab.start("--shift", "c")
    issue.reaches("awaiting-approval")
    lab.settle()

    issue.comment("/approve", by="pi")

    issue.reaches("in-review")
