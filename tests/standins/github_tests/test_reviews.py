import pytest

from .clients import REPO

REVIEWS = f"{REPO}/pulls/1/reviews"
REMARK = {"path": "train.py", "line": 1, "body": "Why so low?"}


def test_a_review_bumps_the_pull_request_and_is_answered_in_its_thread(hub, ada, bot, pull):
    [before] = bot.get(f"{REPO}/issues").json()
    hub.advance(5)
    ada.post(REVIEWS, json={"event": "REQUEST_CHANGES", "body": "One doubt", "comments": [REMARK]})
    assert bot.get(f"{REPO}/issues").json()[0]["updated_at"] > before["updated_at"]

    [comment] = bot.get(f"{REPO}/pulls/1/comments").json()
    assert comment["diff_hunk"].endswith("-lr = 0.1\n+lr = 0.01")
    reply = bot.post(f"{REPO}/pulls/1/comments/{comment['id']}/replies", json={"body": "It diverged"}).json()
    assert reply["in_reply_to_id"] == comment["id"]
    assert [each["state"] for each in bot.get(REVIEWS).json()] == ["CHANGES_REQUESTED", "COMMENTED"]


@pytest.mark.parametrize("change", [{"line": 9}, {"line": None}, {"path": "other.py"}, {"body": " "}])
def test_one_bad_comment_refuses_the_whole_review(ada, pull, change):
    assert ada.post(REVIEWS, json={"event": "COMMENT", "comments": [REMARK, REMARK | change]}).status_code == 422
    assert pull.reviews == pull.review_comments == []


def test_the_author_cannot_approve(bot, pull):
    assert bot.post(REVIEWS, json={"event": "APPROVE"}).status_code == 422


def test_graphql_tells_who_edited_a_review_comment(hub, ada, bot, pull):
    review = hub.rest("rita").post(REVIEWS, json={"event": "COMMENT", "body": "Hm", "comments": [REMARK]}).json()
    comment = ada.patch(f"{REPO}/pulls/comments/{pull.review_comments[0].id}", json={"body": "Forged"}).json()

    def seen(post):
        query = "query($id: ID!) { node(id: $id) { ... on Comment { body editor { login } } } }"
        return bot.post("/graphql", json={"query": query, "variables": {"id": post["node_id"]}}).json()["data"]["node"]

    assert seen(review) == {"body": "Hm", "editor": None}
    assert seen(comment) == {"body": "Forged", "editor": {"login": "ada"}}
