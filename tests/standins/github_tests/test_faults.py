import pytest

from tests.standins.github import GitHubStandIn

from .clients import REPO


@pytest.mark.parametrize(("after_applying", "comments"), [(False, 1), (True, 3)])
def test_a_fault_strikes_before_or_after_the_change(hub, bot, issue, after_applying, comments):
    hub.fail("POST", r"/comments$", times=2, after_applying=after_applying)

    statuses = [bot.post(f"{REPO}/issues/1/comments", json={"body": "Hi"}).status_code for _ in range(3)]

    assert statuses == [502, 502, 201]
    assert len(issue.comments) == comments


def test_a_fault_can_be_kept_for_one_actor(hub, ada, bot):
    hub.fail("GET", "digits", status=429, headers={"Retry-After": "7"}, actor="labhand[bot]")

    assert ada.get(REPO).status_code == 200
    assert bot.get(REPO).headers["retry-after"] == "7"


def test_an_outage_takes_the_api_and_git(hub, bot, checkout):
    hub.down = True
    assert bot.get(REPO).status_code == 503
    assert "503" in checkout.refusal("fetch")

    hub.down = False
    assert bot.get(REPO).status_code == 200


def test_a_push_can_land_and_still_look_failed(hub, repo, checkout):
    commit = checkout.commit({"a": "1"})
    hub.fail("POST", "git-receive-pack", after_applying=True)

    assert "502" in checkout.refusal("push")
    assert repo.git("rev-parse", "main") == commit


def test_what_the_stand_in_lacks_is_told_apart_from_what_does_not_exist(hub, ada):
    assert ada.get(f"{REPO}/issues/9").status_code == 404
    assert ada.get(f"{REPO}/releases").status_code == 404
    assert "errors" in ada.post("/graphql", json={"query": "{ licenses { name } }"}).json()

    assert hub.unknown.pop(0) == ("GET", f"{REPO}/releases")
    assert "licenses" in hub.unknown.pop()[1]


def test_a_bug_in_the_stand_in_fails_the_test(tmp_path):
    with pytest.raises(AttributeError), GitHubStandIn(tmp_path) as hub:
        hub.add_repository("lab/digits").collaborators = None
        assert hub.rest("ada").get(REPO).status_code == 500
