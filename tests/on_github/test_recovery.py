import shutil
import subprocess
import sys

import pytest

from tests import toy
from tests.on_github.conftest import BOT
from tests.scripts import tries

pytestmark = pytest.mark.slow
BRIEF = toy.brief(toy.OPTIMIZE, budget="{runs: 24}")
QUICK_PUSHES = """
from labhand.github import branches
branches.PUSHES, branches.ROUTINE_INTERVAL = (3, 1), 1
import labhand.__main__"""


def forge(lab, issue):
    """Someone with write access puts a commit of their own on the record's branch, signature and all."""
    branch = f"refs/heads/labhand/record-{issue.number}"
    message = lab.repo.git("log", "-1", "--format=%B", branch)
    forged = lab.repo.git("commit-tree", "main^{tree}", "-p", branch, input=message.encode())
    lab.repo.git("update-ref", branch, forged)
    return forged


def test_a_coordinator_with_an_empty_disk_carries_on_from_the_records_branch(lab, slurm):
    lab.script = tries(2, 3)
    issue = lab.with_project(toy.files(sleep=1)).on_slurm().start().open_issue(BRIEF)
    lab.until(lambda: issue.campaign and issue.campaign.certification)
    lab.stop()
    before = issue.campaign
    assert before.open_runs
    for folder in (lab.disk, lab.root / "campaigns", lab.root / "repositories"):  # only the jobs' own folders stay
        shutil.rmtree(folder)

    lab.start()
    issue.reaches("in-review").says("**Improved.**")

    after = issue.campaign
    assert (after.opened.id, after.certification) == (before.opened.id, before.certification)
    assert lab.repo.git("rev-parse", issue.pull.head) == before.candidates["c2"].commit

    def names():
        listed = subprocess.run(["sacct", "-nPX", "-o", "jobname"], capture_output=True, text=True).stdout
        return [name for name in listed.split() if after.opened.id in name]

    toy.eventually(lambda: len(names()) >= len(after.runs))
    assert len(names()) == len(set(names())) == len(after.runs)
    assert len(issue.bot_comments) == 2


def test_kill_9_and_a_wiped_disk_repeat_nothing(lab):
    issue = lab.with_project(toy.files(sleep=0.5)).start().open_issue(toy.brief(toy.SEARCH))
    for runs in (1, 6, 14):
        lab.until(lambda runs=runs: issue.campaign and issue.campaign.spent.runs >= runs)
        lab.kill()
        shutil.rmtree(lab.disk, ignore_errors=True)
        lab.start()
    issue.reaches("in-review").says("**Improved.**")

    logs = [log.read_text() for log in lab.root.glob("runs/*/*/run.log")]
    assert [log.count("trained with") for log in logs] == [1] * issue.campaign.spent.runs
    assert (len(issue.bot_comments), len(lab.repo.pulls)) == (2, 1)


def test_a_write_that_fails_after_github_applied_it_is_not_made_twice(lab):
    faults = [lab.hub.fail("POST", path, after_applying=True, actor=BOT) for path in ("/comments$", "/pulls$")]
    faults.append(lab.hub.fail("POST", "/labels$", status=403, headers={"Retry-After": "1"}, actor=BOT))
    issue = lab.with_project().start().open_issue(BRIEF).reaches("in-review")
    issue.says("**Improved.** The gain")
    lab.settle()

    assert [fault.times for fault in faults] == [0, 0, 0]
    assert (len(issue.bot_comments), len(lab.repo.pulls)) == (2, 1)


@pytest.mark.long
def test_a_full_thread_does_not_keep_back_the_result(lab):
    lab.hub.limits.comments_per_issue = 2
    issue = lab.with_project().open_issue(toy.brief(toy.SEARCH))
    issue.comment("/help")
    lab.hub.fail("POST", "/reactions$", status=403, times=99, actor=BOT)
    lab.hub.fail("POST", "/comments$", status=403, actor=BOT)

    lab.start()
    issue.reaches("in-review")
    lab.until(lambda: "**Improved.**" in issue.status)


def test_jobs_go_on_while_github_is_down_and_the_views_catch_up(lab):
    issue = lab.with_project(toy.files(sleep=0.5)).start().open_issue(toy.brief(toy.SEARCH)).reaches("running")
    lab.hub.down = True
    lab.kill()
    assert not issue.campaign.ended

    lab.start()
    lab.until(lambda: issue.campaign.ended)
    lab.hub.down = False
    lab.hub.expire_tokens()

    issue.reaches("in-review")


def test_labels_and_the_status_comment_are_put_right(lab):
    issue = lab.with_project().open_issue(BRIEF)
    issue.comment("/pause")
    lab.start()
    issue.reaches("paused")

    carl, status = lab.hub.rest("carl"), next(one for one in issue.shown.comments if one.author == BOT)
    carl.post(f"/repos/lab/toy/issues/{issue.number}/labels", json={"labels": ["labhand:done", "urgent"]})
    carl.patch(f"/repos/lab/toy/issues/comments/{status.id}", json={"body": "<!-- labhand:status -->\nImproved!"})

    issue.reaches("paused").says("**Paused**")
    assert "urgent" in issue.shown.labels and len(issue.bot_comments) == 1


def test_a_forged_record_is_reported_and_not_believed(lab):
    issue = lab.with_project().open_issue(BRIEF)
    issue.comment("/pause")
    lab.start().until(lambda: lab.hub.pushes)
    forged = forge(lab, issue)

    issue.comment("/resume")
    issue.reaches("in-review").says("labhand does not believe that commit")
    assert issue.campaign.foreign_commits == [forged]

    lab.stop()
    shutil.rmtree(lab.root)
    forge(lab, issue)
    lab.start()
    issue.reaches("failed").says("is not signed with this lab's key")
    assert issue.campaign is None


def test_a_second_coordinator_does_not_act_on_the_cluster(lab):
    lab.with_project().start().settle()

    second = subprocess.run(lab.process.args, env=lab.environment(), capture_output=True, text=True)

    assert second.returncode == 1 and f"in use by labhand's process {lab.process.pid}" in second.stderr


def test_the_wrong_app_is_refused_with_what_to_check(lab):
    lab.with_project().start(LABHAND_APP_ID="999")

    assert lab.process.wait(60) == 1 and "Check LABHAND_APP_ID" in lab.log.read_text()


@pytest.mark.long
def test_damaged_journals_are_reported_and_stop_no_other_campaign_even_without_github(lab):
    damages = {
        "this is not an event": lambda lines: [lines[0], "\0\0\0\n", *lines[1:]],
        "event 2 should be here": lambda lines: [lines[0], *lines[2:]],
        "do not fit together": lambda lines: [
            line.replace('admitted","run":"r1', 'admitted","run":"r99') for line in lines
        ],
    }
    lab.with_project(toy.files(sleep=2)).start()
    first, *damaged, last = [lab.open_issue(toy.brief(toy.SEARCH, slots=1)) for _ in range(len(damages) + 2)]
    lab.until(lambda: all(one.status and one.campaign.spent.runs for one in (first, *damaged, last)))
    lab.kill()
    journals = {one: one.folder / "record/events/000000.jsonl" for one in damaged}
    whole, seqs = journals[damaged[0]].read_text(), {one: one.campaign.seq for one in (first, last)}
    for journal, damage in zip(journals.values(), damages.values(), strict=True):
        journal.write_text("".join(damage(journal.read_text().splitlines(keepends=True))))
    found = [journal.read_text() for journal in journals.values()]

    lab.hub.down = True
    lab.start().until(lambda: all(one.campaign.seq > seq + 3 for one, seq in seqs.items()))
    lab.hub.down = False
    for one, words in zip(damaged, damages, strict=True):
        one.reaches("failed").says(words)
    assert [journal.read_text() for journal in journals.values()] == found

    lab.kill()
    journals[damaged[0]].write_text(whole)
    lab.start()
    damaged[0].reaches("running")


@pytest.mark.long
def test_a_record_that_was_wound_back_or_taken_from_another_issue_is_reported(lab):
    lab.with_project().command = [sys.executable, "-c", QUICK_PUSHES]
    issue, other = [lab.open_issue(BRIEF) for _ in range(2)]
    for one in (issue, other):
        one.comment("/pause")
    branch, others = (f"refs/heads/labhand/record-{one.number}" for one in (issue, other))
    lab.start().until(lambda: {branch, others} <= lab.repo.refs().keys())
    earlier = lab.repo.refs()[branch]
    issue.command("/status")
    lab.until(lambda: lab.repo.refs()[branch] != earlier)
    lab.repo.git("update-ref", branch, earlier)

    issue.command("/status")
    issue.says("labhand does not believe that commit")
    assert issue.campaign.foreign_commits == [earlier]

    lab.stop()
    shutil.rmtree(other.folder)
    lab.repo.git("update-ref", others, earlier)
    lab.start()
    other.reaches("failed").says("is not signed with this lab's key")
    assert other.campaign is None


@pytest.mark.long
def test_a_comment_that_was_applied_and_then_answered_with_a_rate_limit_is_not_posted_twice(lab):
    lab.settings["poll_interval"] = "5s"  # so that no poll has the thread read again in time
    limited = {"status": 403, "headers": {"Retry-After": "1"}}
    fault = lab.hub.fail("POST", "/comments$", after_applying=True, actor=BOT, **limited)
    issue = lab.with_project().open_issue(BRIEF)
    issue.comment("/pause")

    lab.start()
    issue.reaches("paused")

    assert (fault.times, len(issue.bot_comments)) == (0, 1)
