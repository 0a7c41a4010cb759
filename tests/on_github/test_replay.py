"""Nothing that was said once can be made to count again, or for someone else."""

import pytest

from tests import toy
from tests.on_github.conftest import BOT, Issue
from tests.on_github.test_authority import BRIEF, WAITS, cards

pytestmark = pytest.mark.slow


def edit_unseen(lab, comment, body):
    """Within the second in which it was posted, so that its timestamps show nothing."""
    with lab.hub.world.lock:
        comment.body, comment.editor, comment.edited_at = body, "carl", comment.created_at
        comment.edits += 1


def test_a_command_that_did_nothing_is_not_obeyed_later(lab):
    lab.settings["admins"] = ["pi"]
    issue = lab.with_project(WAITS).start().open_issue(BRIEF).reaches("awaiting-approval")
    assert "has not started" in issue.command("/budget cpu_hours=2000", by="pi")
    issue.comment("/stop", by="carl")
    issue.says("@carl Your comment did nothing")
    lab.kill()

    reply = next(one for one in issue.shown.comments if "has not started" in one.body)
    lab.hub.rest("ada").delete(f"/repos/lab/toy/issues/comments/{reply.id}").raise_for_status()
    lab.settings["members"].append("carl")
    issue.comment("/approve", by="pi")
    lab.start().until(lambda: issue.campaign and "has not started" in "".join(issue.bot_comments) + issue.status)
    issue.command("/status")

    assert (issue.campaign.brief.budget.cpu_hours, issue.campaign.conclusion) == (2, None)


def test_an_approval_is_of_the_named_card_as_it_was_posted_and_in_the_admins_own_words(lab):
    lab.settings["admins"] = ["pi"]
    issue = lab.with_project(WAITS).start().open_issue(BRIEF).reaches("awaiting-approval")
    first = issue.status.split("brief `")[1][:12]
    issue.edit(BRIEF.replace("cpu_hours: 2", "cpu_hours: 2000"))
    lab.until(lambda: len(cards(issue)) == 2)
    lab.hub.advance(40)
    assert "the brief has changed" in issue.command(f"/approve {first}", by="pi")

    edit_unseen(lab, cards(issue)[1], cards(issue)[1].body.replace("2000", "2"))
    assert "the plan card was edited" in issue.command("/approve", by="pi")
    lab.until(lambda: len(cards(issue)) == 3)

    lab.hub.advance(40)
    lab.kill()
    edit_unseen(lab, issue.comment("Let me think.", by="pi"), "/approve")
    lab.start()
    issue.says("it had been edited")
    assert issue.campaign is None


def test_lowering_a_budget_does_not_give_back_what_jobs_hold(lab):
    lab.settings |= {"admins": ["pi"], "grants": [{"cpu_hours": 3}]}
    brief = toy.brief(toy.SEARCH, budget="{runs: 9, cpu_hours: 3}", resources="{time: 10m}")
    first = lab.with_project(WAITS).start().open_issue(brief)
    lab.until(lambda: first.campaign and first.campaign.spent.runs == 2)

    first.comment("/budget cpu_hours=0.001")
    first.says("of 0.001 CPU-hours")

    lab.open_issue(brief.replace("cpu_hours: 3", "cpu_hours: 2.9")).says("A grant has 2.665 of 3 CPU-hours left")


def test_a_filed_brief_belongs_to_whoever_its_last_text_was_filed_for(lab, monkeypatch):
    """The issue is read twice, and between the two it is filed again for someone who has no grant."""
    lab.settings |= {"admins": ["pi"], "grants": [{"to": ["grace"], "cpu_hours": 3}]}
    respond = lab.hub.respond_or_fail

    def refiled_meanwhile(request):
        if request.path == "/graphql" and (shown := lab.repo.issues.get(1)):
            shown.body = shown.body.replace("for grace -->", "for ada -->")
        return respond(request)

    monkeypatch.setattr(lab.hub, "respond_or_fail", refiled_meanwhile)
    lab.with_project(WAITS).start().until(lambda: (lab.root / "lab/ledger.json").exists())
    lab.repo.push("grace", {"briefs/tune.md": BRIEF})
    lab.until(lambda: lab.repo.issues)

    issue = Issue(lab, 1)
    lab.until(lambda: issue.state_labels)
    assert (issue.shown.author, issue.state_labels) == (BOT, ["labhand:awaiting-approval"])
