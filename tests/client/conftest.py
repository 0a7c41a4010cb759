import pytest

from tests import toy
from tests.client.laptop import Laptop, open_issue, show
from tests.standins.github import GitHubStandIn


@pytest.fixture
def hub(tmp_path, gh):
    with GitHubStandIn(tmp_path) as hub:
        yield hub
    assert not hub.unknown


@pytest.fixture
def laptop(hub, tmp_path):
    return Laptop(hub, tmp_path / "my project")


@pytest.fixture
def repo(hub):
    return hub.add_repository("lab/toy", toy.files(), collaborators={"ada": "write", "dana": "read"})


@pytest.fixture
def issue(hub, repo):
    issue = open_issue(hub, repo)
    show(hub, issue, "running", "**Exploring** on bcr.\n\nWaiting for 2 runs under way.")
    return issue
