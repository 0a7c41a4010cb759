import httpx
import pytest
from githubkit import AppAuthStrategy, GitHub

from tests.standins.github import GitHubStandIn

from .clients import Checkout


@pytest.fixture
def hub(tmp_path):
    with GitHubStandIn(tmp_path) as hub:
        yield hub
    assert hub.unknown == []


@pytest.fixture
def repo(hub):
    roles = {"ada": "write", "tim": "triage", "rita": "read"}
    return hub.add_repository("lab/digits", {"train.py": "lr = 0.1\n"}, collaborators=roles)


@pytest.fixture
def ada(hub, repo):
    return hub.rest("ada")


@pytest.fixture
def issue(repo, ada):
    ada.post("/repos/lab/digits/issues", json={"title": "Tune it", "body": "A brief"}).raise_for_status()
    return repo.issues[1]


@pytest.fixture
def app(hub, repo):
    """githubkit, signed in with the App's key."""
    auth = AppAuthStrategy(hub.app_id, hub.app_private_key)
    with (github := GitHub(auth, base_url=hub.api_url, auto_retry=False, trust_env=False, ssl_verify=False)):
        yield github


@pytest.fixture
def new_token(app):
    def mint(**narrowing):
        installation = app.request("GET", "/repos/lab/digits/installation").json()["id"]
        return app.request("POST", f"/app/installations/{installation}/access_tokens", json=narrowing).json()["token"]

    return mint


@pytest.fixture
def bot(hub, new_token):
    headers = {"Authorization": f"token {new_token()}"}
    with httpx.Client(base_url=hub.api_url, headers=headers, trust_env=False, verify=False) as client:
        yield client


@pytest.fixture
def checkout(tmp_path, repo, new_token):
    """A clone that pushes as the App."""
    checkout = Checkout(tmp_path / "checkout", new_token())
    checkout.git("clone", repo.clone_url, ".")
    return checkout


@pytest.fixture
def branch(checkout):
    checkout.commit({"train.py": "lr = 0.01\n"})
    checkout.git("push", "origin", "HEAD:refs/heads/tuned")
    return "tuned"


@pytest.fixture
def pull(repo, bot, branch):
    bot.post("/repos/lab/digits/pulls", json={"title": "Tuned", "head": branch, "base": "main"}).raise_for_status()
    return repo.pulls[1]
