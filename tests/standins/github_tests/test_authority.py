import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from .clients import REPO, bearer


def signed(hub, key=None, issuer=None, lasts=300):
    now = int(time.time())
    claims = {"iss": str(issuer or hub.app_id), "iat": now - 60, "exp": now + lasts}
    return bearer(jwt.encode(claims, jwt.Key.load(key or hub.app_private_key, "RS256"), "RS256"))


def test_only_a_short_lived_jwt_signed_with_the_apps_key_is_the_app(hub, ada):
    other_key = rsa.generate_private_key(65537, 2048)
    wrong = [signed(hub, key=other_key), signed(hub, issuer=1), signed(hub, lasts=-1), signed(hub, lasts=3600)]

    assert ada.get("/app", headers=signed(hub)).status_code == 200
    assert [ada.get("/app", headers=headers).status_code for headers in wrong] == [401] * 4


def test_each_kind_of_credential_has_its_own_routes(hub, ada, bot):
    assert bot.get("/app").status_code == 401
    assert bot.get("/user").status_code == 403
    assert ada.get("/installation/repositories").status_code == 403
    assert ada.get(REPO, headers=signed(hub)).status_code == 401


@pytest.mark.parametrize("end", [lambda hub: hub.expire_tokens(), lambda hub: hub.advance(3600)])
def test_installation_tokens_expire_and_personal_ones_do_not(hub, ada, bot, new_token, end):
    end(hub)

    assert bot.get(REPO).status_code == 401
    assert bot.get(REPO, headers=bearer(new_token())).status_code == 200
    assert ada.get(REPO).status_code == 200


def test_a_token_reaches_no_further_than_its_installation_and_its_narrowing(hub, bot, new_token):
    for name, installed in (("lab/sibling", True), ("lab/apart", False), ("rival/secret", True)):
        hub.add_repository(name, installed=installed)
    narrow = bearer(new_token(repositories=["digits"], permissions={"issues": "read"}))

    listed = bot.get("/installation/repositories").json()["repositories"]
    assert [each["full_name"] for each in listed] == ["lab/digits", "lab/sibling"]
    assert bot.get("/repos/rival/secret").status_code == 404
    assert bot.get("/repos/lab/sibling", headers=narrow).status_code == 404
    assert bot.get(f"{REPO}/issues", headers=narrow).status_code == 200
    assert bot.get(f"{REPO}/pulls", headers=narrow).status_code == 403
    assert bot.post(f"{REPO}/issues", headers=narrow, json={"title": "Hello"}).status_code == 403


def test_a_token_cannot_have_more_than_the_app(hub, ada):
    [installation] = ada.get("/app/installations", headers=signed(hub)).json()
    asked = {"permissions": {"workflows": "write"}}

    assert ada.post(installation["access_tokens_url"], headers=signed(hub), json=asked).status_code == 422


def test_a_stranger_finds_no_private_repository_but_opens_issues_in_a_public_one(hub, repo):
    stranger, brief = hub.rest("sam"), {"title": "Mine", "labels": ["labhand"]}
    assert stranger.post(f"{REPO}/issues", json=brief).status_code == 404

    repo.private = False
    assert stranger.post(f"{REPO}/issues", json=brief).status_code == 201
    assert (repo.issues[1].author, repo.issues[1].labels) == ("sam", [])


def test_editing_the_words_of_others_takes_write_access(hub, issue, ada, bot):
    url = bot.post(f"{REPO}/issues/1/comments", json={"body": "Running"}).json()["url"]
    triager = hub.rest("tim")

    assert triager.patch(url, json={"body": "Done"}).status_code == 403
    assert triager.delete(url).status_code == 403
    assert triager.patch(f"{REPO}/issues/1", json={"body": "Mine"}).status_code == 403
    assert triager.patch(f"{REPO}/issues/1", json={"state": "closed"}).status_code == 200
    assert ada.patch(url, json={"body": "Done"}).status_code == 200
    assert [(each.author, each.body, each.edits) for each in issue.comments] == [("labhand[bot]", "Done", 1)]


def test_labelling_takes_triage(hub, issue):
    assert hub.rest("rita").post(f"{REPO}/issues/1/labels", json=["a"]).status_code == 403
    assert hub.rest("tim").post(f"{REPO}/issues/1/labels", json=["b"]).status_code == 200
    assert issue.labels == ["b"]


def test_permission_is_coarse_and_role_name_is_exact(hub, repo, bot):
    def permission(login):
        data = bot.get(f"{REPO}/collaborators/{login}/permission").json()
        return data["permission"], data["role_name"]

    hub.add_user("sam")
    assert permission("tim") == ("read", "triage")
    assert permission("sam") == ("none", "")
    repo.private = False
    assert permission("sam") == ("read", "read")
    assert bot.get(f"{REPO}/collaborators/nobody/permission").status_code == 404


def test_team_membership_is_shown_only_inside_the_organization(hub, bot, new_token):
    hub.add_team("lab/ml", ["ada"])
    team = "/orgs/lab/teams/ml/memberships"

    assert bot.get(f"{team}/ada").json()["state"] == "active"
    assert bot.get(f"{team}/tim").status_code == 404
    assert bot.get(f"{team}/ada", headers=bearer(new_token(permissions={"issues": "read"}))).status_code == 403
    assert hub.rest("sam").get(f"{team}/ada").status_code == 404
