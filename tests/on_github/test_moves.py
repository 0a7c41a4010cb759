"""An issue or its repository does not stay where it was."""

import pytest

from tests import toy

pytestmark = pytest.mark.slow
BRIEF = toy.brief(toy.SEARCH)


def test_a_deleted_or_transferred_issue_stops_its_jobs_and_starts_none_elsewhere(lab):
    lab.with_project(toy.files(sleep=50))
    other = lab.hub.add_repository("lab/other", toy.files(), collaborators={"ada": "write"})
    lab.start()
    deleted, moved = (lab.open_issue(BRIEF).reaches("running") for _ in range(2))

    lab.hub.delete_issue(lab.repo, deleted.number)
    arrived = lab.hub.transfer_issue(lab.repo, moved.number, other)

    for issue in (deleted, moved):
        lab.until((issue.folder / "settled").exists)
        assert issue.campaign.conclusion.reason == "Its issue was deleted or transferred."
        assert {run.receipt.status for run in issue.campaign.runs.values()} == {"cancelled"}
        assert '"stopped"' in lab.repo.git("show", f"labhand/record-{issue.number}:status.json")
    lab.until(lambda: "labhand:stopped" in arrived.labels)
    assert "This issue was transferred" in arrived.comments[0].body
    assert not list(lab.root.glob(f"campaigns/{other.id}-*"))


def test_a_campaign_follows_its_repository_to_a_new_name(lab):
    lab.settings["repositories"] = ["lab/toy"]
    issue = lab.with_project().open_issue(BRIEF)
    issue.comment("/pause")
    lab.start()
    issue.reaches("paused")

    lab.hub.rename(lab.repo, "lab/renamed")
    lab.settle()
    lab.kill()
    lab.start()
    issue.comment("/resume")

    issue.reaches("in-review")
    assert "lab/renamed/blob" in issue.pull.body and "lab/toy/blob" not in issue.pull.body
