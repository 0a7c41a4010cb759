import pytest
from githubkit import webhooks

from tests.standins.github.messages import Reply
from tests.standins.github.server import Server

from .clients import REPO


@pytest.fixture
def received(hub):
    requests = []
    server = Server(lambda request: requests.append(request) or Reply(202))
    server.start()
    hub.deliver_webhooks(f"{server.url}/hook", "secret")
    yield requests
    server.stop()


def test_githubkit_verifies_and_parses_each_event(hub, repo, received, ada, pull):
    ada.post(f"{REPO}/issues", json={"title": "Tune it", "labels": ["labhand"]})
    ada.post(f"{REPO}/issues/2/comments", json={"body": "Hi"})
    ada.patch(f"{REPO}/issues/2", json={"body": "More", "state": "closed"})
    remark = {"path": "train.py", "line": 1, "body": "Why?"}
    ada.post(f"{REPO}/pulls/1/reviews", json={"event": "COMMENT", "comments": [remark]})
    repo.push("ada", {"briefs/a.md": "A brief"}, "tuned")
    ada.put(f"{REPO}/pulls/1/merge")
    hub.webhooks.flush()

    assert all(webhooks.verify("secret", each.body, each.headers["X-Hub-Signature-256"]) for each in received)
    events = [webhooks.parse(each.headers["X-GitHub-Event"], each.body) for each in received]
    assert [(each.event, each.action) for each in hub.webhooks.log] == [
        ("push", None),
        ("pull_request", "opened"),
        ("issues", "opened"),
        ("issues", "labeled"),
        ("issue_comment", "created"),
        ("issues", "edited"),
        ("issues", "closed"),
        ("pull_request_review", "submitted"),
        ("pull_request_review_comment", "created"),
        ("push", None),
        ("pull_request", "synchronize"),
        ("pull_request", "closed"),
        ("push", None),
    ]
    assert len(events[0].commits) == 1
    assert (events[9].sender.login, events[9].commits[0].added) == ("ada", ["briefs/a.md"])


def test_deliveries_can_be_dropped_or_repeated(hub, ada, received):
    hub.webhooks.drop = True
    ada.post(f"{REPO}/issues", json={"title": "Lost"})
    hub.webhooks.drop, hub.webhooks.repeat = False, 2
    ada.post(f"{REPO}/issues", json={"title": "Twice"})
    hub.webhooks.flush()

    assert [each.status for each in hub.webhooks.log] == [None, 202, 202]
    assert received[0].headers["X-GitHub-Delivery"] == received[1].headers["X-GitHub-Delivery"]
