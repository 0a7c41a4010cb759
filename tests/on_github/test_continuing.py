import re

import pytest

from tests import scripts, toy
from tests.on_github.test_standing import following
from tests.standins.model import call

pytestmark = pytest.mark.slow


def test_a_continuation_is_drafted_in_the_thread_and_starts_only_when_its_owner_and_an_admin_say_so(lab):
    refusals, usual = [], scripts.tries(2)

    def script(turn):
        if "offer_brief" not in turn.tools:
            yield from usual(turn)
        elif "wishes\n\nAsk @pi why" in turn.prompt:
            draft = re.search(r"```markdown\n(.*?)```", turn.prompt, re.DOTALL)[1]
            refusals.append((yield call("offer_brief", text=toy.brief(toy.TASK))))
            yield call("offer_brief", text=draft.replace("Bring the loss down.", "Find out why it fell."))

    lab.script = script
    lab.settings |= {"admins": ["pi"]}
    issue = lab.with_project().start().open_issue(toy.brief(toy.OPTIMIZE)).reaches("awaiting-approval")
    issue.comment("/approve", by="pi")
    issue.reaches("in-review")
    usual = scripts.tries()

    assert "you have no draft" in issue.command("/continue start")
    assert "there is no setting" in issue.command("/continue colour=red")
    assert "It cannot run as it is" in issue.command("/continue runs=few")
    assert "has problems" in issue.command("/continue start")
    plain = issue.command("/continue runs=12, usd=3 Start from what was found\nAnd go on.")
    assert "  runs: 12\n" in plain and "# Start from what was found\nAnd go on." in plain
    assert "No agent helped: it wrote none" in issue.command("/continue draft Nothing")
    assert "written by an agent" in issue.command("/continue draft runs=15 Ask @pi why") and "Keep" in refusals[0]
    assert "you have no draft" in issue.command("/continue start", by="grace")
    assert len(lab.repo.issues) == 1 and issue.state_labels == ["labhand:in-review"]

    issue.comment("/continue start")
    child = following(issue).reaches("awaiting-approval")
    assert "has been started" in issue.command("/continue start")
    child.comment("/approve", by="pi")
    child.says("Its pull request had not been merged.")

    opened = child.campaign.opened
    assert (opened.origin.owner, opened.brief.budget.runs, opened.baseline) == ("ada", 15, issue.pull.head_sha)
    child.comment("/never person=ada", by="pi")
    child.says("From now on")
    assert "No agent helped: The lab now forbids this" in issue.command("/continue draft More")
    assert "Find out why it fell." in opened.brief.prose and f"continued in #{child.number}" in issue.status
