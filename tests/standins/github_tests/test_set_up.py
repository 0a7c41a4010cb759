import httpx
import pytest
from githubkit import AppAuthStrategy, GitHub
from githubkit.exception import RequestFailed

from tests.standins.github import GitHubStandIn

from .clients import REPO
from .set_up_tours import WORKFLOW, b64, code_in, send_manifest


def put(client, path, repo=REPO, **more):
    return client.put(f"{repo}/contents/{path}", json={"message": "Write", "content": b64(b"on: push")} | more)


def test_an_app_is_made_from_a_manifest_and_installed_separately(tmp_path):
    with GitHubStandIn(tmp_path, app=False) as hub:
        hub.add_organization("lab", owners=["ada"])
        ada, repo = hub.rest("ada"), hub.add_repository("lab/digits")
        assert ada.get("/apps/labhand").status_code == 404

        sent = send_manifest(hub)
        assert httpx.URL(sent.headers["location"]).params["state"] == "xyz"
        made, again = (ada.post(f"/app-manifests/{code_in(sent)}/conversions") for _ in range(2))
        assert (made.json()["slug"], again.status_code) == ("lab-hand", 404)
        assert hub.app_permissions == {"issues": "write", "metadata": "read"}

        auth = AppAuthStrategy(made.json()["client_id"], made.json()["pem"])
        with (app := GitHub(auth, base_url=hub.api_url, auto_retry=False, trust_env=False, ssl_verify=False)):
            with pytest.raises(RequestFailed, match="404"):
                app.rest.apps.get_org_installation("lab")
            hub.install_app("lab")
            assert app.rest.apps.get_org_installation("lab").parsed_data.repository_selection == "all"
        ada.post("/orgs/lab/repos", json={"name": "later"})
        assert repo.installed and hub.repository("lab/later").installed


def test_creating_takes_membership_and_deleting_takes_a_scope(hub, ada):
    def create():
        return ada.post("/orgs/lab/repos", json={"name": "new"}).status_code

    assert create() == 403
    hub.add_organization("lab", members=["ada"])
    assert [create(), create()] == [201, 422]

    assert ada.delete(REPO).status_code == 403
    hub.set_scopes("ada", "repo")
    assert ada.delete("/repos/lab/new").status_code == 403


def test_only_the_contents_api_starts_an_empty_repository(ada):
    ada.post("/user/repos", json={"name": "new"})
    blob = "/repos/ada/new/git/blobs"

    assert ada.post(blob, json={"content": "a"}).status_code == 409
    assert put(ada, "a", "/repos/ada/new").status_code == 201
    assert ada.post(blob, json={"content": "a"}).status_code == 201


def test_changing_a_file_takes_its_hash(repo, ada):
    shas = [None, "0" * 40, repo.git("rev-parse", "main:train.py")]

    assert [put(ada, "train.py", sha=sha).status_code for sha in shas] == [422, 409, 200]
    assert [(each.login, each.type) for each in repo.activity] == [("ada", "push")]


def test_a_workflow_file_takes_a_permission_or_a_scope(hub, ada, bot):
    assert [put(bot, path).status_code for path in (".github/workflows/a.yml", "a.yml")] == [403, 201]
    assert put(ada, ".github/workflows/a.yml").status_code == 201

    hub.set_scopes("ada", "repo")
    assert put(ada, ".github/workflows/b.yml").status_code == 404


def test_a_ref_goes_back_only_by_force(repo, ada):
    first = repo.git("rev-parse", "main")
    repo.push("ada", {"a": "1"})

    replies = [ada.patch(f"{REPO}/git/refs/heads/main", json={"sha": first, "force": force}) for force in (False, True)]
    assert [reply.status_code for reply in replies] == [422, 200]


def test_a_dispatch_must_fit_its_workflow_and_the_sender(repo, ada, bot):
    repo.push("ada", {".github/workflows/a.yml": WORKFLOW, ".github/workflows/b.yml": "on: push"})

    def dispatch(client, name, **more):
        return client.post(f"{REPO}/actions/workflows/{name}/dispatches", json={"ref": "main"} | more).status_code

    assert [dispatch(ada, "b.yml"), dispatch(ada, "a.yml", inputs={"x": "1"}), dispatch(bot, "a.yml")] == [
        422,
        422,
        403,
    ]
    assert repo.dispatches == []
    assert dispatch(ada, "a.yml") == 204


@pytest.mark.parametrize("settings", ["secrets", "variables", "runners"])
def test_settings_are_hidden_even_in_a_public_repository(hub, repo, bot, settings):
    repo.private = False

    assert [client.get(f"{REPO}/actions/{settings}").status_code for client in (bot, hub.rest("rita"))] == [403, 403]


def test_a_team_has_its_role_at_once_and_an_outsider_after_accepting(hub, repo, ada):
    hub.add_organization("lab", owners=["ada"])
    hub.add_team("lab/ml", ["grace"])
    grace, sam = hub.rest("grace"), hub.rest("sam")
    ada.put("/orgs/lab/teams/ml/repos/lab/digits", json={"permission": "pull"})
    ada.put(f"{REPO}/collaborators/sam")

    assert [grace.get(REPO).status_code, sam.get(REPO).status_code] == [200, 404]
    hub.accept_invitation(repo, "sam")
    assert sam.get(REPO).json()["permissions"]["push"]


def test_three_issues_can_be_pinned(ada):
    for _ in range(4):
        id = ada.post(f"{REPO}/issues", json={"title": "Board"}).json()["node_id"]
        last = ada.post(
            "/graphql", json={"query": f'mutation {{ pinIssue(input: {{issueId: "{id}"}}) {{ issue {{ id }} }} }}'}
        )

    assert "Maximum 3" in last.json()["errors"][0]["message"]
    query = '{ repository(owner: "lab", name: "digits") { pinnedIssues(first: 9) { nodes { issue { number } } } } }'
    pinned = ada.post("/graphql", json={"query": query}).json()["data"]["repository"]["pinnedIssues"]["nodes"]
    assert [each["issue"]["number"] for each in pinned] == [1, 2, 3]
