import pytest

from .clients import REPO, bearer


@pytest.mark.parametrize(
    ("method", "path", "rest", "field", "limit"),
    [
        ("POST", "issues", {}, "title", 256),
        ("POST", "issues", {"title": "Long"}, "body", 65_536),
        ("PATCH", "issues/1", {}, "body", 65_536),
        ("POST", "issues/1/comments", {}, "body", 65_536),
        ("POST", "labels", {}, "name", 50),
        ("POST", "labels", {"name": "long"}, "description", 100),
    ],
)
def test_text_has_a_limit_in_characters(ada, issue, method, path, rest, field, limit):
    assert ada.request(method, f"{REPO}/{path}", json=rest | {field: "é" * (limit + 1)}).status_code == 422
    assert ada.request(method, f"{REPO}/{path}", json=rest | {field: "é" * limit}).is_success


@pytest.mark.parametrize(("body", "status"), [("{", 400), ("[]", 422), ("{}", 422), ('{"body": 1}', 422)])
def test_a_malformed_request_changes_nothing(ada, issue, body, status):
    assert ada.post(f"{REPO}/issues/1/comments", content=body).status_code == status
    assert issue.comments == []


def test_a_full_thread_takes_no_more_comments(hub, ada, issue):
    hub.limits.comments_per_issue = 2

    assert [ada.post(f"{REPO}/issues/1/comments", json={"body": "Hi"}).status_code for _ in range(3)] == [201, 201, 403]


def test_the_primary_limit_spans_an_installations_tokens_and_resets_hourly(hub, ada, bot, new_token):
    second_token = bearer(new_token())
    hub.limits.requests_per_hour = 2
    replies = [bot.get(REPO), bot.get(REPO, headers=second_token), bot.get(REPO)]

    remaining = [(reply.status_code, reply.headers["x-ratelimit-remaining"]) for reply in replies]
    assert remaining == [(200, "1"), (200, "0"), (403, "0")]
    assert ada.get(REPO).status_code == 200
    hub.advance(3600)
    assert bot.get(REPO, headers=bearer(new_token())).status_code == 200


def test_an_etag_makes_a_request_free_for_the_same_token_only(hub, bot, new_token):
    first = bot.get(REPO)
    condition = {"If-None-Match": first.headers["etag"]}
    again = bot.get(REPO, headers=condition)

    assert hub.requests[-1] == ("GET", REPO, 304, "labhand[bot]", False)
    assert again.headers["x-ratelimit-used"] == first.headers["x-ratelimit-used"]
    assert bot.get(REPO, headers=condition | bearer(new_token())).status_code == 200


@pytest.mark.parametrize(
    ("figure", "value"), [("content_per_minute", 2), ("content_per_hour", 2), ("points_per_minute", 10)]
)
def test_a_secondary_limit_lifts_after_the_wait_it_names(hub, issue, figure, value):
    setattr(hub.limits, figure, value)
    rita = hub.rest("rita")
    replies = [rita.post(f"{REPO}/issues/1/comments", json={"body": "Hi"}) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 403]
    assert len(issue.comments) == 2

    hub.advance(int(replies[-1].headers["retry-after"]))
    assert rita.post(f"{REPO}/issues/1/comments", json={"body": "Hi"}).status_code == 201


def test_edits_count_as_content_on_request(hub, ada, issue):
    hub.limits.content_per_hour = 1
    assert ada.patch(f"{REPO}/issues/1", json={"body": "Once"}).status_code == 200

    hub.limits.edits_are_content = True
    assert ada.patch(f"{REPO}/issues/1", json={"body": "Twice"}).status_code == 403


def test_an_unknown_api_version_is_refused(ada):
    assert ada.get(REPO, headers={"X-GitHub-Api-Version": "2022-11-28"}).status_code == 200
    assert ada.get(REPO, headers={"X-GitHub-Api-Version": "2020-01-01"}).status_code == 400
