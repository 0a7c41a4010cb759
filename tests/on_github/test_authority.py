import itertools
import json
import shutil
import threading

import pytest

from tests import toy
from tests.on_github.conftest import BOT

pytestmark = pytest.mark.slow
BRIEF = toy.brief(toy.SEARCH, budget="{runs: 20, cpu_hours: 2}")
WAITS = toy.files(sleep=50)


def cards(issue):
    return [comment for comment in issue.shown.comments if "labhand:card:" in comment.body]


def test_a_campaign_outside_any_grant_waits_for_an_admin(lab):
    lab.settings |= {"admins": ["pi"], "grants": [{"to": ["@lab/ml"], "cpu_hours": 3}]}
    lab.with_project(WAITS).start()
    lab.open_issue(BRIEF, by="grace").reaches("running").says("within a grant")
    lab.open_issue(BRIEF, by="grace").reaches("awaiting-approval").says("A grant has 1 of 3 CPU-hours left")
    issue = lab.open_issue(BRIEF).reaches("awaiting-approval")
    assert "@pi **ada asks to run this.** ada has no grant." in cards(issue)[0].body
    assert "0 GPU-hours, 2 CPU-hours, 0 USD" in cards(issue)[0].body

    assert "only the lab's admins" in issue.command("/approve")
    issue.comment("/approve", by="carl")
    issue.says("@carl Your comment did nothing")
    lab.hub.rest("carl").post(f"/repos/lab/toy/issues/{issue.number}/labels", json={"labels": ["labhand:running"]})
    lab.kill()
    lab.start().settle()
    assert (issue.campaign, len(cards(issue)), issue.state_labels) == (None, 1, ["labhand:awaiting-approval"])

    approval = issue.comment("/Approve, looks fine\r\n", by="pi")
    issue.reaches("running").says("approved by pi")
    assert approval.reactions == [(BOT, "+1")]
    assert "an admin has to give that command" in issue.command("/budget cpu_hours=4")
    issue.comment("/budget cpu_hours=4, runs: 30", by="pi")
    issue.says("of 30 runs · 0 of 4 CPU-hours")


def test_an_approval_covers_only_the_brief_on_its_card(lab):
    lab.settings["admins"] = ["pi"]
    issue = lab.with_project(WAITS).start().open_issue(BRIEF).reaches("awaiting-approval")
    lab.stop()
    issue.comment("/approve", by="pi")
    issue.edit(BRIEF.replace("cpu_hours: 2", "cpu_hours: 2000"))

    lab.start().until(lambda: len(cards(issue)) == 2)
    assert "the brief has changed" in issue.command("/approve", by="pi")
    lab.hub.advance(40)
    forged = cards(issue)[1].body.replace("2000", "2")
    lab.hub.rest("ada").patch(f"/repos/lab/toy/issues/comments/{cards(issue)[1].id}", json={"body": forged})
    lab.until(lambda: len(cards(issue)) == 3)
    assert issue.campaign is None

    issue.edit(BRIEF)  # which was approved, so nobody is asked again
    issue.reaches("running")
    assert (issue.campaign.brief.budget.cpu_hours, len(cards(issue))) == (2, 3)


def test_a_never_overrides_a_grant_and_outlives_the_clusters_storage(lab):
    lab.settings |= {"admins": ["pi"], "grants": [{"cluster": "c"}]}
    running = lab.with_project(toy.files(sleep=1)).with_control().start().open_issue(BRIEF).reaches("running")
    assert "only the lab's admins" in running.command("/never person=grace")
    assert "write any of" in running.command("/never", by="pi")

    assert "From now on" in running.command("/never person=@Ada cluster=c", by="pi")
    running.reaches("paused").says("The lab now forbids this")
    lab.stop()
    shutil.rmtree(lab.root / "lab")
    lab.start()
    issue = lab.open_issue(BRIEF).reaches("invalid")
    assert "never person=ada cluster=c" in issue.status

    running.command("/never lift cluster=c person=ada", by="pi")
    issue.reaches("running")


def test_a_ceiling_holds_a_campaign_back_until_another_gives_back_what_it_did_not_use(lab):
    lab.settings["ceilings"] = {"person": {"cpu_hours": 3}, "lab": {"cpu_hours": 100}}
    first = lab.with_project(WAITS).with_control().start().open_issue(BRIEF).reaches("running")
    second = lab.open_issue(BRIEF).reaches("invalid")
    assert "ada's ceiling has 1 of 3 CPU-hours left" in second.status
    assert "ceiling has 3 of 3 CPU-hours left" in first.command("/budget cpu_hours=3.5")

    def board():
        comments = lab.control.issues[1].comments
        return comments and json.loads(comments[0].body.partition("labhand-data")[2].removesuffix("-->"))

    lab.until(lambda: board() and board()["ceilings"] == {"cpu_hours": {"used": 2, "limit": 100}})
    assert [(one["issue"], one["owner"]) for one in board()["campaigns"]] == [(first.number, "ada")]
    lab.until(lambda: board()["clusters"][0].get("stock"))
    assert board()["clusters"][0]["stock"][0]["cpus"] > 0

    first.comment("/stop")
    second.reaches("running")


@pytest.mark.long
def test_what_is_given_back_just_after_a_refusal_lets_the_campaign_in(lab, monkeypatch):
    lab.settings["ceilings"] = {"person": {"cpu_hours": 3}}
    first = lab.with_project(WAITS).start().open_issue(BRIEF).reaches("running")
    second, respond, posting = lab.open_issue(BRIEF).reaches("invalid"), lab.hub.respond_or_fail, threading.Event()
    lab.settle()

    def held_up(request):
        if request.path.endswith("/collaborators/grace/permission") and not posting.is_set():
            posting.set()
            toy.eventually((first.folder / "settled").exists)
        return respond(request)

    monkeypatch.setattr(lab.hub, "respond_or_fail", held_up)
    second.comment("Any news?", by="grace")
    lab.until(posting.is_set)
    first.comment("/stop")

    second.reaches("running")


def test_busy_slots_are_shared_between_campaigns(lab):
    lab.settings["ceilings"] = {"lab": {"slots": 2}}
    lab.with_project(toy.files(sleep=0.3))
    issues = [lab.open_issue(toy.brief(toy.SEARCH, slots=slots), by=by) for slots, by in (("8", "ada"), ("2", "grace"))]
    lab.start().until(lambda: all(issue.campaign and issue.campaign.ended for issue in issues))

    runs = [(run, issue) for issue in issues for run in issue.campaign.runs.values() if run.attempt]
    steps = sorted([(run.admitted_at, 1) for run, _ in runs] + [(run.since, -1) for run, _ in runs])
    assert max(itertools.accumulate(step for _, step in steps)) == 2
    first_half = [issue for _, issue in sorted(runs, key=lambda pair: pair[0].admitted_at)[: len(runs) // 2]]
    assert min(map(first_half.count, issues)) >= len(first_half) // 3


def test_each_command_that_does_nothing_gets_one_reply_that_says_why(lab):
    issue = lab.with_project(WAITS).start().open_issue(BRIEF).reaches("running")
    for typed, why in {
        "/resume": "not paused",
        "/stpo": "Did you mean `/stop`?",
        "/continue": "has ended can be continued",
        "/pause\n/stop": "several commands",
        "/cancel r99": "Those are: r1, r2",
        "/cancel r1": "no result can be had without",
        "/budget runs=many": "runs:",
        "/budget runs=9 runs=90": "runs is given twice",
        "/budget gpus=3": "The keys are",
        "/approve": "nothing here was waiting",
        "/idea": "write the idea",
        "/status": "waiting for 2 runs under way",
        "/help": "| `/cancel r12` |",
    }.items():
        lab.hub.advance(1)
        assert why in issue.command(typed), typed
    for inert in ("> /stop", "```\n/stop\n```", "`/stop` is handy"):
        issue.comment(inert)
    replies = len(issue.bot_comments)
    lab.kill()
    lab.start().settle()
    assert (len(issue.bot_comments), issue.state_labels) == (replies, ["labhand:running"])

    issue.comment("/STOP.\r\n\r\nOn Mon, 4 Jan 2027 at 10:00, labhand <noreply@github.com> wrote:\r\n> /pause")
    issue.reaches("stopped")
