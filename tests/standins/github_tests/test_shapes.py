"""githubkit's models are generated from GitHub's OpenAPI description, so they judge every route's reply."""

import pytest
from githubkit import TokenAuthStrategy
from githubkit.exception import RequestFailed

from tests.standins.github.rest.routing import ROUTES

from .set_up_tours import tour_set_up

HERE = "lab", "digits"


def test_githubkit_parses_the_reply_of_every_route(hub, app, branch):
    hub.add_team("lab/ml", ["ada"])
    hub.app_permissions["statuses"] = "write"
    assert app.rest.apps.get_authenticated().parsed_data.slug == "labhand"
    [installation] = app.rest.apps.list_installations().parsed_data
    assert app.rest.apps.get_repo_installation(*HERE).parsed_data.id == installation.id
    assert app.rest.apps.get_org_installation("lab").parsed_data.id == installation.id
    assert app.rest.apps.get_user_installation("lab").parsed_data.id == installation.id
    assert app.rest.apps.create_installation_access_token(installation.id).parsed_data.permissions.issues == "write"
    with (ada := app.with_auth(TokenAuthStrategy(hub.add_user("ada")))):
        assert ada.rest.users.get_authenticated().parsed_data.login == "ada"
        assert ada.rest.repos.list_for_authenticated_user().parsed_data[0].permissions.push

    with (bot := app.with_auth(app.auth.as_installation(installation.id))):
        for tour in (tour_repository, tour_issues, tour_comments, tour_pulls, tour_reviews, tour_checks):
            tour(bot.rest)
        part = bot.rest.issues.create(*HERE, title="A part").parsed_data
        assert bot.rest.issues.add_sub_issue(*HERE, 1, sub_issue_id=part.id).parsed_data.number == 1
    hub.add_organization("lab", owners=["ada"])
    with ada:
        tour_set_up(hub, ada.rest)

    asked = [(each.method, each.path) for each in hub.requests if each.status < 400]
    for route in ROUTES:
        assert any(method == route.method and route.pattern.fullmatch(path) for method, path in asked), route


def tour_repository(rest):
    assert rest.apps.list_repos_accessible_to_installation().parsed_data.repositories[0].full_name == "lab/digits"
    assert rest.repos.get(*HERE).parsed_data.default_branch == "main"
    assert rest.repos.get_collaborator_permission_level(*HERE, "ada").parsed_data.permission == "write"
    assert rest.teams.get_membership_for_user_in_org("lab", "ml", "ada").parsed_data.state == "active"
    assert rest.issues.create_label(*HERE, name="labhand", color="00aa00").parsed_data.color == "00aa00"
    assert rest.issues.list_labels_for_repo(*HERE).parsed_data[0].name == "labhand"


def tour_issues(rest):
    issues = rest.issues
    assert issues.create(*HERE, title="Tune it", labels=["labhand"]).parsed_data.user.login == "labhand[bot]"
    assert issues.update(*HERE, 1, body="A brief", state="closed").parsed_data.state_reason == "completed"
    assert len(issues.add_labels(*HERE, 1, labels=["labhand:running"]).parsed_data) == 2
    assert len(issues.remove_label(*HERE, 1, "labhand:running").parsed_data) == 1
    assert len(issues.list_labels_on_issue(*HERE, 1).parsed_data) == 1
    assert rest.reactions.create_for_issue(*HERE, 1, content="eyes").parsed_data.content == "eyes"
    assert len(rest.reactions.list_for_issue(*HERE, 1).parsed_data) == 1
    assert issues.get(*HERE, 1).parsed_data.reactions.eyes == 1


def tour_comments(rest):
    issues = rest.issues
    id = issues.create_comment(*HERE, 1, body="Running").parsed_data.id
    assert issues.update_comment(*HERE, id, body="Done").parsed_data.performed_via_github_app.slug == "labhand"
    assert issues.get_comment(*HERE, id).parsed_data.body == "Done"
    assert issues.list_comments(*HERE, 1).parsed_data[0].id == id
    assert issues.list_comments_for_repo(*HERE).parsed_data[0].issue_url.endswith("/issues/1")
    assert rest.reactions.create_for_issue_comment(*HERE, id, content="+1").parsed_data.user.type == "Bot"
    assert len(rest.reactions.list_for_issue_comment(*HERE, id).parsed_data) == 1
    assert issues.delete_comment(*HERE, id).status_code == 204


def tour_pulls(rest):
    pulls = rest.pulls
    assert pulls.create(*HERE, title="Tuned", head="tuned", base="main").parsed_data.changed_files == 1
    assert pulls.update(*HERE, 2, body="Evidence").parsed_data.body == "Evidence"
    assert pulls.list(*HERE).parsed_data[0].head.ref == "tuned"
    assert pulls.merge(*HERE, 2).parsed_data.merged
    assert pulls.get(*HERE, 2).parsed_data.merged_by.login == "labhand[bot]"
    assert rest.issues.list_for_repo(*HERE, state="all").parsed_data[0].pull_request.merged_at


def tour_reviews(rest):
    pulls, remark = rest.pulls, {"path": "train.py", "line": 1, "body": "Why?"}
    review = pulls.create_review(*HERE, 2, event="COMMENT", comments=[remark]).parsed_data
    assert pulls.update_review(*HERE, 2, review.id, body="One doubt").parsed_data.body == "One doubt"
    assert pulls.list_reviews(*HERE, 2).parsed_data[0].state == "COMMENTED"
    id = pulls.create_review_comment(*HERE, 2, commit_id=review.commit_id, **remark).parsed_data.id
    assert pulls.create_reply_for_review_comment(*HERE, 2, id, body="So").parsed_data.in_reply_to_id == id
    assert pulls.update_review_comment(*HERE, id, body="How?").parsed_data.body == "How?"
    assert rest.reactions.create_for_pull_request_review_comment(*HERE, id, content="eyes").parsed_data.id
    assert len(rest.reactions.list_for_pull_request_review_comment(*HERE, id).parsed_data) == 1
    assert pulls.get_review_comment(*HERE, id).parsed_data.reactions.eyes == 1
    assert len(pulls.list_review_comments(*HERE, 2).parsed_data) == 3
    assert pulls.delete_review_comment(*HERE, id).status_code == 204
    assert len(pulls.list_review_comments_for_repo(*HERE).parsed_data) == 2


def tour_checks(rest):
    sha = rest.git.get_ref(*HERE, "heads/main").parsed_data.object_.sha
    assert rest.repos.list_activities(*HERE).parsed_data[0].after == sha
    id = rest.checks.create(*HERE, name="evidence", head_sha=sha).parsed_data.id
    assert rest.checks.update(*HERE, id, conclusion="success").parsed_data.status == "completed"
    assert rest.checks.get(*HERE, id).parsed_data.app.slug == "labhand"
    assert rest.checks.list_for_ref(*HERE, "main").parsed_data.total_count == 1
    assert rest.repos.create_commit_status(*HERE, sha, state="success").parsed_data.context == "default"
    assert len(rest.repos.list_commit_statuses_for_ref(*HERE, sha).parsed_data) == 1
    assert rest.repos.get_combined_status_for_ref(*HERE, sha).parsed_data.state == "success"


def test_githubkit_parses_a_refusal(hub, app):
    with (ada := app.with_auth(TokenAuthStrategy(hub.add_user("ada")))), pytest.raises(RequestFailed) as refusal:
        ada.rest.issues.create_label(*HERE, name="x" * 51)

    assert refusal.value.response.parsed_data.errors[0].field == "name"


async def test_githubkit_polls_for_free_and_still_sees_a_change(hub, app, ada, issue):
    async with (poller := app.with_auth(TokenAuthStrategy(hub.add_user("rita")))):
        for _ in range(3):
            await poller.rest.issues.async_list_for_repo(*HERE)
        ada.patch("/repos/lab/digits/issues/1", json={"title": "Changed"})
        latest = await poller.rest.issues.async_list_for_repo(*HERE)

    assert latest.parsed_data[0].title == "Changed"
    polls = [(each.status, each.counted) for each in hub.requests if each.actor == "rita"]
    assert polls == [(200, True), (304, False), (304, False), (200, True)]
