from .clients import REPO


def test_activity_tells_who_moved_a_branch_and_how(repo, ada, bot, pull):
    first = pull.head_sha
    pushed = repo.push("ada", {"a/b": "1", "train.py": None}, "tuned")
    assert repo.git("ls-tree", "-r", "--name-only", pushed) == "a/b"
    forced = repo.push("ada", {"a": "2"}, "tuned", base=first)
    ada.put(f"{REPO}/pulls/1/merge")

    moves = bot.get(f"{REPO}/activity?ref=tuned").json()
    assert [(each["activity_type"], each["actor"]["login"], each["before"], each["after"]) for each in moves] == [
        ("force_push", "ada", pushed, forced),
        ("push", "ada", first, pushed),
        ("branch_creation", "labhand[bot]", "0" * 40, first),
    ]
    assert bot.get(f"{REPO}/activity?ref=refs/heads/main").json()[0]["activity_type"] == "pr_merge"


def test_a_former_name_redirects_until_it_is_used_again(hub, repo, bot, issue, checkout):
    hub.rename(repo, "lab/numbers")

    moved = bot.get(f"{REPO}/issues?state=all")
    assert (moved.status_code, moved.headers["location"]) == (
        301,
        f"{hub.api_url}/repositories/{repo.id}/issues?state=all",
    )
    posted = bot.post(f"{REPO}/issues/1/comments", json={"body": "Hi"}, follow_redirects=True)
    assert (posted.history[0].status_code, len(issue.comments)) == (307, 1)
    commit = checkout.commit({"a": "1"})
    checkout.git("push")
    assert repo.git("rev-parse", "main") == commit

    successor = hub.add_repository("lab/digits")
    assert bot.get(REPO).json()["id"] == successor.id


def test_a_deleted_issue_is_gone_and_keeps_its_number(hub, repo, ada, issue):
    hub.delete_issue(repo, 1)

    assert ada.get(f"{REPO}/issues/1").status_code == 410
    assert ada.post(f"{REPO}/issues", json={"title": "Next"}).json()["number"] == 2


def test_a_transferred_issue_takes_its_comments_where_not_all_can_follow(hub, repo, ada, bot, issue):
    ada.post(f"{REPO}/issues/1/comments", json={"body": "Hi"})
    hub.transfer_issue(repo, 1, hub.add_repository("lab/other"))

    assert [client.get(f"{REPO}/issues/1").status_code for client in (bot, ada)] == [301, 404]
    [comment] = bot.get(f"{REPO}/issues/1/comments", follow_redirects=True).json()
    assert comment["issue_url"].endswith("/lab/other/issues/1")
    assert bot.get(f"{REPO}/issues").json() == []


def test_an_installation_on_all_repositories_covers_a_new_one(hub, bot):
    hub.install_app("lab")
    hub.add_repository("lab/later", installed=False)

    assert bot.get("/repos/lab/later").status_code == 200
