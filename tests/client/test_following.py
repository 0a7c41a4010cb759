"""`status`, `watch`, `logs` and `pull`."""

import json

import pytest

from tests import toy
from tests.client.laptop import Laptop, open_issue, person, push, show

RECORD = "labhand/record-1"
ESCAPE = "\x1b]0;title\x07\x1b[2J"


def test_an_issue_can_be_named_in_every_way(hub, laptop, repo, issue):
    url = "http://github.localhost/lab/toy/issues/1#issuecomment-5"
    for arguments in (["1", "-R", "lab/toy"], ["lab/toy#1"], [url]):
        assert laptop.json("status", *arguments)["campaign"] == "lab/toy#1"
    assert "Add -R" in laptop.labhand("status", "1", status=2).stderr
    assert "Exploring on bcr.\n\nWaiting for 2 runs" in laptop.clone(repo).labhand("status", "#1").stdout


def test_what_is_no_campaign_is_refused(hub, laptop, repo):
    open_issue(hub, repo, "A bug report.")
    refusals = {"lab/toy#1": "not a campaign", "lab/toy#2": "no such issue", "lab/..#1": "not an issue"}
    for typed, words in (refusals | {"http://other.localhost/lab/toy/issues/1": "Set GH_HOST"}).items():
        assert words in laptop.labhand("status", typed, status=2).stderr


def test_the_numbers_come_from_the_record_and_the_state_from_the_fresher_label(hub, laptop, repo, issue):
    push(repo, RECORD, {"status.json": json.dumps({"state": "running", "runs": 7})})
    show(hub, issue, "paused", "Paused.")

    status = laptop.json("status", "lab/toy#1")

    assert (status["state"], status["runs"], status["status"]) == ("paused", 7, "Paused.")


def test_a_strangers_status_is_not_believed_but_a_students_own_is(hub, laptop, repo):
    repo.private, issue = False, open_issue(hub, repo)
    for login in ("mallory", "dana"):
        issue.comment(person(hub, login), "<!-- labhand:status -->\nImproved!")
    assert laptop.json("status", "lab/toy#1") | {"state": "submitted", "status": ""} == laptop.json(
        "status", "lab/toy#1"
    )

    issue.comment(person(hub, "ada"), "<!-- labhand:status -->\nExploring.")
    assert laptop.json("status", "lab/toy#1")["status"] == "Exploring."


def test_no_control_character_reaches_the_terminal(hub, laptop, repo):
    show(hub, open_issue(hub, repo, title=f"Title{ESCAPE}"), "running", f"Status{ESCAPE}")
    push(repo, RECORD, {"runs/000/r1/log.txt": f"Log{ESCAPE}", "status.json": "not JSON"})

    for command in (["status"], ["status", "1"], ["watch", "1", "--timeout", "0.1"], ["logs", "1"]):
        assert not {"\x1b", "\x07"} & set(laptop.labhand(*command, "-R", "lab/toy").output)


def test_a_bare_status_in_a_clone_lists_its_campaigns(hub, laptop, repo, issue):
    open_issue(hub, repo, "A bug report.")
    open_issue(hub, repo)

    listed = laptop.clone(repo).json("status")["campaigns"]

    assert [(one["campaign"], one["state"]) for one in listed] == [("lab/toy#3", "submitted"), ("lab/toy#1", "running")]


@pytest.mark.parametrize(("state", "status"), [("awaiting-approval", 1), ("invalid", 1), ("failed", 1), ("done", 0)])
def test_watch_ends_if_there_is_nothing_to_wait_for(hub, laptop, issue, state, status):
    show(hub, issue, state, "So it is.")

    assert laptop.json("watch", "lab/toy#1", "--interval", "0.1", status=status)["state"] == state


@pytest.mark.slow
def test_watch_is_free_while_nothing_changes_and_outlasts_an_outage(hub, laptop, issue):
    def next_requests():
        start = len(hub.requests)
        return toy.eventually(lambda: len(hub.requests) > start + 4 and hub.requests[start:])

    with laptop.start(toy.LABHAND, "watch", "lab/toy#1", "--interval", "0.1", "--timeout", "60") as watch:
        assert "Exploring on bcr" in watch.stderr.readline()
        assert not any(request.counted for request in next_requests())
        hub.down = True
        assert "Still watching" in watch.stderr.readline()
        hub.down = False
        show(hub, issue, "paused", "**Paused** on bcr.")

        assert "labhand resume lab/toy#1" in watch.stdout.read()
    assert watch.returncode == 1


def test_logs_shows_the_latest_run_or_the_one_named(laptop, repo, issue):
    assert "no run has finished" in laptop.labhand("logs", "lab/toy#1", status=1).stderr
    push(repo, RECORD, {f"runs/{n // 1000:03}/r{n}/log.txt": f"log {n}\n" for n in (2, 999, 1000, 1002)})

    assert laptop.labhand("logs", "lab/toy#1").stdout == "log 1002\n"
    assert laptop.json("logs", "lab/toy#1", "r2")["log"] == "log 2\n"
    assert "The latest with a log is r1002" in laptop.labhand("logs", "lab/toy#1", "r3", status=2).stderr
    assert "not a run" in laptop.labhand("logs", "lab/toy#1", "../x", status=2).stderr


def test_pull_deletes_and_overwrites_nothing(laptop, repo, issue):
    assert "no record yet" in laptop.clone(repo).labhand("pull", "1", status=1).stderr
    push(repo, RECORD, {"runs/000/r1/log.txt": "one", "link": "../../train.py"}, links=["link"])
    first = laptop.folder / laptop.json("pull", "1")["folder"]
    toy.write(first, {"runs/000/r1/log.txt": "my notes"})
    assert "Nothing is new" in laptop.labhand("pull", "1").stdout

    push(repo, RECORD, {"report.html": "report"})
    second = laptop.json("pull", "1")

    assert (laptop.folder / second["report"]).read_text() == "report"
    assert (first / "runs/000/r1/log.txt").read_text() == "my notes"
    assert not (first / "link").is_symlink()
    assert laptop.git("status", "--short") == ""
    assert "not a folder" in laptop.labhand("pull", "1", "--to", "train.py", status=2).stderr


def test_trouble_with_gh_or_github_says_the_way_out(hub, issue, tmp_path):
    def reason(**variables):
        laptop = Laptop(hub, tmp_path / "empty")
        laptop.variables |= variables
        return laptop.json("status", "lab/toy#1", status=1)["reason"]

    assert "gh is not on PATH" in reason(PATH="")
    assert "gh is not logged in" in reason(GH_TOKEN="")
    assert "Bad credentials. Run `gh auth login" in reason(GH_TOKEN="expired")
    hub.down = True
    assert "Try again" in reason()
