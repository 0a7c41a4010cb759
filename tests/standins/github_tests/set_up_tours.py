"""The routes that set a lab up, each used once through githubkit by ada, who owns the organization."""

import base64
import hashlib
import json

import httpx
from nacl.public import PublicKey, SealedBox

HERE = "lab", "control"
WORKFLOW = "name: Shift\non:\n  workflow_dispatch:\n  repository_dispatch:\n    types: [wake]\n"
MANIFEST = {
    "name": "Lab Hand",
    "url": "http://localhost",
    "redirect_url": "http://localhost/back",
    "default_permissions": {"issues": "write"},
}


def b64(content):
    return base64.b64encode(content).decode()


def browser(hub):
    return httpx.Client(base_url=hub.api_url, trust_env=False, verify=False)


def send_manifest(hub, place="/organizations/lab", **changes):
    with browser(hub) as client:
        return client.post(f"{place}/settings/apps/new?state=xyz", data={"manifest": json.dumps(MANIFEST | changes)})


def code_in(reply):
    return httpx.URL(reply.headers["location"]).params["code"]


def tour_set_up(hub, rest):
    for tour in (tour_accounts, tour_contents, tour_git, tour_settings, tour_workflows, tour_runners, tour_manifest):
        tour(hub, rest)
    rest.repos.delete(*HERE)
    assert hub.repository("lab/control") is None


def tour_accounts(hub, rest):
    assert rest.users.get_by_username("lab").parsed_data.type == "Organization"
    assert rest.orgs.get("lab").parsed_data.login == "lab"
    assert rest.repos.create_for_authenticated_user(name="my idea").parsed_data.full_name == "ada/my-idea"
    assert rest.repos.create_in_org("lab", name="control", private=True, auto_init=True).parsed_data.private
    assert rest.repos.add_collaborator(*HERE, "rita", permission="pull").parsed_data.permissions == "read"
    rest.teams.add_or_update_repo_permissions_in_org("lab", "ml", *HERE, permission="push")
    assert rest.repos.list_teams(*HERE).parsed_data[0].slug == "ml"
    assert rest.repos.list_invitations(*HERE).parsed_data[0].invitee.login == "rita"
    assert rest.git.list_matching_refs(*HERE, "heads/ma").parsed_data[0].ref == "refs/heads/main"
    media = {"Accept": "application/vnd.github.v3.repository+json"}
    assert rest.teams.check_permissions_for_repo_in_org("lab", "ml", *HERE, headers=media).parsed_data.permissions.push


def tour_contents(hub, rest):
    repos, path = rest.repos, ".github/workflows/shift.yml"
    written = repos.create_or_update_file_contents(*HERE, path, message="Add", content=b64(WORKFLOW.encode()))
    assert base64.b64decode(repos.get_content(*HERE, path).parsed_data.content).decode() == WORKFLOW
    assert repos.get_content(*HERE, path, headers={"Accept": "application/vnd.github.raw+json"}).text == WORKFLOW
    assert repos.get_content(*HERE, ".github/workflows").parsed_data[0].sha == written.parsed_data.content.sha
    folder, readme = repos.get_content(*HERE, "").parsed_data
    assert (folder.type, readme.name) == ("dir", "README.md")
    assert repos.delete_file(*HERE, "README.md", message="Drop", sha=readme.sha).parsed_data.content is None
    assert len(hub.rest("ada").get("/repos/lab/control/contents").json()) == 1


def tour_git(hub, rest):
    git, head = rest.git, rest.repos.get_branch(*HERE, "main").parsed_data.commit
    blob = git.create_blob(*HERE, content=b64(b"\xff\0"), encoding="base64").parsed_data.sha
    assert base64.b64decode(git.get_blob(*HERE, blob).parsed_data.content) == b"\xff\0"
    items = [{"path": "a/b", "mode": "100644", "sha": blob}, {"path": "run", "mode": "100755", "content": "true"}]
    tree = git.create_tree(*HERE, tree=items, base_tree=head.commit.tree.sha).parsed_data.sha
    sha = git.create_commit(*HERE, message="More", tree=tree, parents=[head.sha]).parsed_data.sha
    assert git.get_commit(*HERE, sha).parsed_data.parents[0].sha == head.sha
    git.create_ref(*HERE, ref="refs/heads/a/b", sha=head.sha)
    assert git.update_ref(*HERE, "heads/a/b", sha=sha).parsed_data.object_.sha == sha
    assert hub.rest("ada").get("/repos/lab/control/git/refs/heads/a/b").json()["object"]["sha"] == sha
    listed = git.get_tree(*HERE, "a/b", recursive="1").parsed_data.tree
    assert [each.path for each in listed if each.type == "blob"] == [".github/workflows/shift.yml", "a/b", "run"]
    assert rest.repos.get_commit(*HERE, sha).parsed_data.author.login == "ada"
    git.delete_ref(*HERE, "heads/a/b")
    assert [each.name for each in rest.repos.list_branches(*HERE).parsed_data] == ["main"]


def tour_settings(hub, rest):
    actions, repo = rest.actions, hub.repository("lab/control")
    key = actions.get_repo_public_key(*HERE).parsed_data
    sealed = b64(SealedBox(PublicKey(base64.b64decode(key.key))).encrypt(b"hush"))
    actions.create_or_update_repo_secret(*HERE, "app_key", encrypted_value=sealed, key_id=key.key_id)
    actions.create_repo_variable(*HERE, name="SHIFT", value="5h")
    actions.update_repo_variable(*HERE, "SHIFT", data={"value": "1h"})
    assert (repo.secrets, repo.variables) == ({"APP_KEY": "hush"}, {"SHIFT": "1h"})
    assert actions.list_repo_secrets(*HERE).parsed_data.secrets == [
        actions.get_repo_secret(*HERE, "APP_KEY").parsed_data
    ]
    assert actions.list_repo_variables(*HERE).parsed_data.total_count == 1
    assert actions.get_repo_variable(*HERE, "SHIFT").parsed_data.value == "1h"
    actions.delete_repo_secret(*HERE, "APP_KEY")
    actions.delete_repo_variable(*HERE, "SHIFT")
    assert repo.secrets == repo.variables == {}


def tour_workflows(hub, rest):
    actions = rest.actions
    [workflow] = actions.list_repo_workflows(*HERE).parsed_data.workflows
    assert actions.get_workflow(*HERE, workflow.id).parsed_data.name == "Shift"
    id = actions.create_workflow_dispatch(*HERE, "shift.yml", ref="main").parsed_data.workflow_run_id
    assert actions.get_workflow_run(*HERE, id).parsed_data.status == "queued"
    for event_type in ("wake", "other"):
        rest.repos.create_dispatch_event(*HERE, event_type=event_type)
    assert [each.name for each in hub.repository("lab/control").dispatches] == ["shift.yml", "wake", "other"]
    assert actions.list_workflow_runs(*HERE, "shift.yml").parsed_data.total_count == 2
    assert actions.list_workflow_runs_for_repo(*HERE, event="workflow_dispatch").parsed_data.total_count == 1


def tour_runners(hub, rest):
    actions = rest.actions
    hub.offer_runner(b"a tarball")
    offer = actions.list_runner_applications_for_repo(*HERE).parsed_data[0]
    token = actions.create_registration_token_for_repo(*HERE).parsed_data.token
    with browser(hub) as runner:
        assert hashlib.sha256(runner.get(offer.download_url).content).hexdigest() == offer.sha256_checksum
        first, second = (runner.post("/_runners", json={"token": token, "name": name}).json()["id"] for name in "ab")
        runner.put(f"/_runners/{first}", json={"status": "online"})
        listed = actions.list_self_hosted_runners_for_repo(*HERE).parsed_data.runners
        assert [each.status for each in listed] == ["online", "offline"]
        assert runner.request("DELETE", f"/_runners/{first}", json={"token": token}).status_code == 404
        token = actions.create_remove_token_for_repo(*HERE).parsed_data.token
        runner.request("DELETE", f"/_runners/{first}", json={"token": token})
    actions.delete_self_hosted_runner_from_repo(*HERE, second)
    assert hub.repository("lab/control").runners == []


def tour_manifest(hub, rest):
    for place, owner in (("", "ada"), ("/organizations/lab", "lab")):
        made = rest.apps.create_from_manifest(code_in(send_manifest(hub, place, name=f"Hand of {owner}"))).parsed_data
        assert rest.apps.get_by_slug(made.slug).parsed_data.owner.login == owner
