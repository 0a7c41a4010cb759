import json
import subprocess

import pytest

from .clients import REPO

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("gh")]


def test_an_issue_from_opening_to_closing(hub, repo):
    for name in ("labhand", "task"):
        hub.gh("ada", "label", "create", name)

    created = hub.gh("ada", "issue", "create", "-t", "Tune it", "-l", "labhand", "-F", "-", input="A brief")
    issue = repo.issues[1]
    assert created.stdout.strip().endswith("/lab/digits/issues/1")
    assert (issue.author, issue.body, issue.labels) == ("ada", "A brief", ["labhand"])

    hub.gh("ada", "issue", "edit", 1, "--body", "A better brief", "--add-label", "task", "--remove-label", "labhand")
    assert (issue.body, issue.labels) == ("A better brief", ["task"])
    assert "A better brief" in hub.gh("rita", "issue", "view", 1).stdout

    hub.gh("rita", "issue", "comment", 1, "--body", "/stop", "-R", "lab/digits")
    assert [(each.author, each.body) for each in issue.comments] == [("rita", "/stop")]
    assert "/stop" in hub.gh("ada", "issue", "view", 1, "--comments").stdout

    hub.gh("ada", "issue", "close", 1, "--reason", "not planned")
    assert (issue.state, issue.state_reason) == ("closed", "not_planned")
    hub.gh("ada", "issue", "reopen", 1)
    assert issue.state == "open"


def test_a_pull_request_is_viewed_and_marked_ready(hub, repo, bot, branch):
    proposal = {"title": "Tuned", "body": "Evidence", "head": branch, "base": "main", "draft": True}
    bot.post(f"{REPO}/pulls", json=proposal)

    assert "Evidence" in hub.gh("ada", "pr", "view", 1).stdout
    viewed = hub.gh("ada", "pr", "view", branch, "--json", "number,isDraft")
    assert json.loads(viewed.stdout) == {"number": 1, "isDraft": True}

    hub.gh("ada", "pr", "ready", 1)
    assert not repo.pulls[1].draft


def test_api_follows_pages(hub, issue):
    hub.gh("ada", "api", "repos/lab/digits/issues", "-f", "title=Second")

    listed = hub.gh("ada", "api", "--paginate", "repos/lab/digits/issues?per_page=1", "--jq", ".[].number")

    assert listed.stdout.split() == ["2", "1"]


def test_gh_is_held_to_the_same_rules(hub, issue):
    with pytest.raises(subprocess.CalledProcessError, match="Could not resolve to a Repository"):
        hub.gh("sam", "issue", "view", 1)
    with pytest.raises(subprocess.CalledProcessError, match="Must have admin rights"):
        hub.gh("rita", "issue", "close", 1)
    with pytest.raises(subprocess.CalledProcessError, match="too long"):
        hub.gh("ada", "issue", "comment", 1, "-F", "-", input="x" * 65_537)

    assert (issue.state, issue.comments) == ("open", [])


def test_gh_tells_its_token_and_reviews(hub, pull):
    assert hub.gh("ada", "auth", "token").stdout.strip() == hub.add_user("ada")

    hub.gh("ada", "pr", "review", 1, "--request-changes", "--body", "Lower still")
    assert [(each.author, each.state) for each in pull.reviews] == [("ada", "CHANGES_REQUESTED")]
    assert "ada" in hub.gh("ada", "pr", "view", 1).stdout
