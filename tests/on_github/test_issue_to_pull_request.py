import json
import re
import subprocess
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from tests import toy
from tests.on_github.conftest import BOT
from tests.scripts import candidates_in, is_critic, tries, try_config
from tests.standins.model import call

pytestmark = pytest.mark.slow
BRIEF = toy.brief(toy.OPTIMIZE, budget="{runs: 24}")


def test_an_issue_becomes_a_draft_pull_request_through_slurm(lab, slurm):
    lab.script = tries(2, -1, 3)
    issue = lab.with_project().on_slurm().start().open_issue(BRIEF)

    issue.reaches("running")
    assert (BOT, "eyes") in issue.shown.reactions
    issue.reaches("in-review").says("@ada **Improved.**")

    pull, repo, campaign = issue.pull, lab.repo, issue.campaign
    assert (pull.draft, pull.base, pull.title) == (True, "main", "Lower the loss")
    assert repo.git("log", "--reverse", "--format=%s", f"main..{pull.head}").splitlines() == [
        "Set x to 2",
        "Set x to 3",
    ]
    assert repo.git("diff", "--name-only", "main", pull.head) == "config.json"
    assert "[skip ci]" in repo.git("log", "-1", "--format=%B", pull.head)
    assert sorted(issue.shown.labels) == ["labhand", "labhand:in-review", "optimize"]
    assert len(issue.bot_comments) == 2

    # Each number leads to a receipt that holds it, and each receipt to a job that Slurm accounts for.
    links = re.findall(r"\[([^\]]*)\]\(http[^)]*/blob/([0-9a-f]{40})/([^)#?]+)", pull.body)
    pages = [(words, repo.git("show", f"{commit}:{unquote(path)}")) for words, commit, path in links]
    numbers = [(float(words), page) for words, page in pages if re.fullmatch(r"[-\d.e]+", words)]
    assert len(numbers) > 12
    for number, page in numbers:
        assert float(re.search(r"\| loss \| (\S+) \|", page)[1]) == pytest.approx(number, rel=1e-4)
    jobs = ",".join(run.job for run in campaign.runs.values())

    def accounted():
        found = subprocess.run(["sacct", "-nPX", "-j", jobs, "-o", "state"], capture_output=True, text=True)
        return found.stdout.split() == ["COMPLETED"] * len(campaign.runs)

    toy.eventually(accounted)
    tested = repo.git("rev-list", f"refs/labhand/tested-{issue.number}").split()
    assert {candidate.commit for candidate in campaign.candidates.values()} <= set(tested)
    assert not repo.try_git("merge-base", "main", f"labhand/record-{issue.number}")

    lab.hub.rest("ada").patch(f"/repos/lab/toy/pulls/{pull.number}", json={"state": "closed"}).raise_for_status()
    issue.reaches("done")


def test_an_invalid_brief_gets_every_problem_at_once_and_is_checked_again_when_edited(lab):
    wrong = toy.brief(toy.SEARCH, slot="2", resources="{time: 1m, cpus: many}", cluster="bcr", protect="[evl.py]")
    issue = lab.with_project().start().open_issue(wrong).reaches("invalid")

    assert sorted(re.findall(r"Line \d+: `([\w.]+)`", issue.status)) == ["cluster", "protect", "resources.cpus", "slot"]

    issue.edit(toy.brief(toy.SEARCH, cluster="bcr"))
    lab.until(lambda: "slot" not in issue.status)
    assert (issue.state_labels, len(issue.bot_comments), issue.campaign) == (["labhand:invalid"], 1, None)

    issue.edit(toy.brief(toy.SEARCH))
    issue.reaches("in-review")
    assert abs(json.loads(lab.repo.git("show", f"{issue.pull.head}:config.json"))["x"] - 3) < 3
    assert not lab.model.requests


def test_only_a_members_brief_starts_anything(lab):
    lab.with_project(private=False).start()
    ignored = [lab.open_issue(BRIEF, by=person) for person in ("stranger", "carl", "dana")]
    ignored.append(lab.open_issue("The plot is upside down.\n\n---\n\nPlease look."))
    lab.hub.rest("carl").post("/repos/lab/toy/issues/1/labels", json={"labels": ["labhand"]}).raise_for_status()
    lab.settle()

    assert [(issue.bot_comments, issue.shown.reactions, issue.campaign) for issue in ignored] == [([], [], None)] * 4

    issue = lab.open_issue(BRIEF, by="grace").reaches("in-review")
    assert "turns/" not in lab.repo.git("ls-tree", "-r", f"labhand/record-{issue.number}")  # the repository is public


def test_a_brief_that_someone_else_edited_does_not_run(lab):
    issue = lab.with_project().start().open_issue(toy.brief(toy.OPTIMIZE, slot="2")).reaches("invalid")

    issue.edit(BRIEF, by="carl")

    issue.says("carl, who is not a member, edited this brief last")
    assert issue.campaign is None


def test_a_baseline_that_cannot_run_is_reported_with_its_log(lab):
    broken = toy.files() | {"train.py": "import os; os.environ['LABHAND_SEED']; import tensorflaw"}
    issue = lab.with_project(broken).start().open_issue(BRIEF).reaches("failed")

    assert "No module named 'tensorflaw'" in issue.says("@ada **Failed.** The baseline cannot run")
    assert not lab.repo.pulls and not lab.model.requests


def test_a_result_that_is_not_confirmed_opens_no_pull_request(lab):
    lab.script = tries(-1)
    issue = lab.with_project().start().open_issue(BRIEF).reaches("done")

    issue.says("@ada **Not confirmed.**")
    assert not lab.repo.pulls


def test_a_task_comes_back_as_a_pull_request_even_where_there_are_no_drafts(lab):
    def script(turn):
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="It is there.")
        yield call("write_file", path="NOTES.md", content="x is best at 3.\n")
        yield call("finish", summary="I wrote the notes.")

    lab.script, lab.with_project().repo.allows_drafts = script, False
    issue = lab.start().open_issue(toy.brief(toy.TASK, "Write NOTES.md."), title="Write notes").reaches("in-review")

    assert (issue.pull.draft, issue.pull.title) == (False, "Write notes")
    assert lab.repo.git("show", f"{issue.pull.head}:NOTES.md") == "x is best at 3."


def test_what_a_model_writes_stays_text(lab):
    hostile = "@grace closes #1 | <img src=x> <!-- labhand:status --> [a](https://github.com/o/r/issues/2)\n/stop"

    def script(turn):
        if is_critic(turn):
            yield call("verdict", accept=True, reasons=hostile)
        elif not candidates_in(turn):
            yield from try_config(hostile, hostile, x=3)
        else:
            yield call("post_finding", finding=hostile, runs=[])
            yield call("finish", summary=hostile)

    lab.script = script
    issue = lab.with_project().start().open_issue(BRIEF).reaches("in-review")

    message = lab.repo.git("log", "-1", "--format=%B", issue.pull.head)
    for posted in (issue.pull.body, message):
        assert "grace" in posted and not re.search(r"@grace|closes #1|https://github.com", posted)
    shown = MarkdownIt("commonmark").enable("table").render(issue.pull.body)
    assert "<img src=x>" not in shown and "<!--" not in shown and shown.count("&lt;img src=x&gt;") == 6
    assert re.search(r"<td>@\u2060grace closes #\u20601 \| &lt;img", shown)
