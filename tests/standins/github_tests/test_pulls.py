import pytest

from .clients import REPO, numbers


def propose(client, **changes):
    return client.post(f"{REPO}/pulls", json={"title": "Tuned", "head": "tuned", "base": "main"} | changes)


def reason(reply):
    assert reply.status_code == 422
    return reply.json()["errors"][0]["message"]


def test_a_pull_request_is_listed_among_the_issues(repo, bot, issue, branch):
    propose(bot, head="lab:tuned", draft=True)

    pull = repo.pulls[2]
    assert (pull.head, pull.base, pull.draft, pull.state) == ("tuned", "main", True, "open")
    assert ["pull_request" in each for each in bot.get(f"{REPO}/issues").json()] == [True, False]
    assert list(repo.issues) == [1]
    assert bot.get(f"{REPO}/pulls/1").status_code == 404


def test_needs_commits_ahead_and_a_branch_without_another(repo, bot, checkout, branch):
    orphan = checkout.git("commit-tree", "HEAD^{tree}", "-m", "Record")
    checkout.git("push", "origin", "HEAD~:refs/heads/same", f"{orphan}:refs/heads/record")

    assert reason(propose(bot, head="same")) == "No commits between main and same"
    assert "no history in common" in reason(propose(bot, head="record"))
    assert propose(bot, head="missing").json()["errors"][0]["field"] == "head"
    assert propose(bot).status_code == 201
    assert reason(propose(bot)) == "A pull request already exists for lab:tuned."


def test_drafts_can_be_unavailable(repo, bot, branch):
    repo.allows_drafts = False

    assert "Draft pull requests are not supported" in reason(propose(bot, draft=True))
    assert propose(bot).status_code == 201


def test_the_head_filter_works_only_with_the_owner(bot, checkout, branch):
    checkout.git("push", "origin", "HEAD:refs/heads/other")
    propose(bot)
    propose(bot, head="other")
    assert numbers(bot.get(f"{REPO}/pulls?head=tuned")) == [2, 1]

    bot.patch(f"{REPO}/pulls/1", json={"state": "closed"})
    assert numbers(bot.get(f"{REPO}/pulls?head=lab:tuned")) == []
    assert numbers(bot.get(f"{REPO}/pulls?head=lab:tuned&state=all")) == [1]


def test_follows_its_branch_and_closes_with_it(repo, bot, checkout, branch):
    propose(bot)
    commit = checkout.commit({"a": "1"})
    checkout.git("push", "origin", "HEAD:tuned")
    assert bot.get(f"{REPO}/pulls/1").json()["head"]["sha"] == commit

    checkout.git("push", "origin", ":tuned")
    assert repo.pulls[1].state == "closed"
    assert repo.git("rev-parse", "refs/pull/1/head") == commit
    assert bot.patch(f"{REPO}/pulls/1", json={"state": "open"}).status_code == 422


@pytest.mark.parametrize(("method", "parents"), [("merge", 2), ("squash", 1)])
def test_merging_moves_the_base_and_closes_the_issues_named(repo, ada, bot, issue, branch, method, parents):
    propose(bot, body="Closes #1")

    assert ada.put(f"{REPO}/pulls/2/merge", json={"merge_method": method}).json()["sha"] == repo.git(
        "rev-parse", "main"
    )
    assert repo.git("show", "main:train.py") == "lr = 0.01"
    assert len(repo.git("rev-parse", "main^@").split()) == parents
    assert (repo.pulls[2].merged_by, repo.pulls[2].state, issue.state) == ("ada", "closed", "closed")


def test_a_draft_a_reader_a_moved_head_and_a_conflict_each_stop_a_merge(hub, repo, ada, bot, checkout, branch):
    merge = f"{REPO}/pulls/1/merge"
    propose(bot, draft=True)
    bot.patch(f"{REPO}/pulls/1", json={"draft": False})
    assert ada.put(merge).status_code == 405

    repo.pulls[1].draft = False
    assert hub.rest("rita").put(merge).status_code == 403
    assert ada.put(merge, json={"sha": "0" * 40}).status_code == 409

    checkout.git("checkout", "origin/main")
    checkout.commit({"train.py": "lr = 1\n"})
    checkout.git("push", "origin", "HEAD:main")
    assert [ada.get(f"{REPO}/pulls/1").json()["mergeable"] for _ in range(2)] == [None, False]
    assert ada.put(merge).status_code == 405


def test_a_push_to_either_branch_makes_mergeable_unknown_but_only_the_head_bumps(hub, repo, bot, pull):
    def read_twice():
        return [bot.get(f"{REPO}/pulls/1").json()["mergeable"] for _ in range(2)]

    assert read_twice() == [None, True]
    hub.advance(60)
    assert repo.push("ada", {"notes": "1"}) == pull.base_sha
    assert (read_twice(), pull.updated_at < hub.world.now() - 30) == ([None, True], True)

    assert repo.push("ada", {"notes": "2"}, "tuned") == pull.head_sha
    assert (read_twice(), pull.updated_at >= pull.created_at + 60) == ([None, False], True)


def test_pushing_the_head_to_the_base_merges(checkout, pull):
    checkout.git("push", "origin", "HEAD:main")

    assert (pull.state, pull.merged_by) == ("closed", "labhand[bot]")
