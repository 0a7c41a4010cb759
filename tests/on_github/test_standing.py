import pytest

from tests import scripts, toy
from tests.on_github.conftest import BOT, Issue

pytestmark = pytest.mark.slow


def following(issue):
    return Issue(issue.lab, issue.lab.until(lambda: next((one.issue for one in issue.campaign.follow_ups), None)))


def test_a_merged_gain_is_the_next_rounds_baseline_within_the_same_week_and_approval(lab):
    lab.settings |= {"admins": ["pi"]}
    lab.script = scripts.tries(2, 3)
    brief = toy.brief(toy.OPTIMIZE, standing="weekly", budget="{runs: 60}")
    first = lab.with_project().start().open_issue(brief).reaches("awaiting-approval")
    first.says("500 CPU-hours and 20 USD again every 7d, with no end")
    first.comment("/approve", by="pi")
    first.reaches("in-review").says("The next round waits until the pull request is merged")

    lab.script = scripts.tries(3)
    lab.repo.git("update-ref", "refs/heads/main", first.pull.head_sha)
    lab.hub.gh("pi", "pr", "ready", first.pull.number, "-R", "lab/toy")
    lab.hub.rest("pi").put(f"/repos/lab/toy/pulls/{first.pull.number}/merge").raise_for_status()
    second = following(first)
    second.says("approved by pi as a standing campaign")

    opened = second.campaign.opened
    assert (second.shown.author, opened.origin.owner) == (BOT, "ada")
    assert opened.brief.budget.runs == 60 - first.campaign.spent.runs and opened.parent.certifications == 0
    assert opened.baseline == lab.repo.git("rev-parse", "main").strip() != first.campaign.opened.baseline
    assert opened.memory[0].kept
    first.says(f"The standing campaign goes on in #{second.number}")

    lab.open_issue(second.shown.body).reaches("awaiting-approval")  # a copy is not the next round
    assert f"the next is #{second.number}" in first.command("/stop")
    second.comment("/stop")
    second.says("No round follows. ada stopped it.")


@pytest.mark.long
def test_it_waits_for_the_next_period_across_a_restart_and_goes_quiet_until_it_is_resumed(lab):
    lab.script = scripts.tries()
    first = lab.with_project().start().open_issue(toy.brief(toy.OPTIMIZE, standing="10s"))
    lab.until(lambda: first.campaign and first.campaign.ended)
    lab.kill()
    lab.start()

    second = following(first)
    second.says("has gone quiet")
    assert second.campaign.opened_at >= first.campaign.opened.period.began + 10
    assert len(lab.repo.issues) == 2

    second.comment("/resume")
    third = following(second)
    assert lab.until(lambda: third.campaign).opened.period.dry == 0


def test_what_cannot_be_continued_or_stand_is_refused(lab):
    lab.with_project().start()
    commit = lab.repo.git("rev-parse", "main").strip()
    for keys, words in (
        ({"continues": "99"}, "has no campaign"),
        ({"continues": "#1"}, "without"),
        ({"standing": "weekly", "base": commit}, "a branch that takes its merges"),
    ):
        assert words in lab.open_issue(toy.brief(toy.SEARCH, **keys)).reaches("invalid").status
