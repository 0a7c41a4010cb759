import socket
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests import toy
from tests.on_github.conftest import BOT, Issue

pytestmark = pytest.mark.slow
BRIEF = toy.brief(toy.SEARCH)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_members_push_of_a_brief_opens_its_issue_once(lab):
    lab.with_project().start().settle()
    lab.hub.fail("POST", "/issues$", after_applying=True, actor=BOT)

    lab.repo.push("carl", {"briefs/his.md": BRIEF})
    lab.repo.push("ada", {"briefs/draft.md": BRIEF + "Not yet."}, branch="draft", base="main")
    lab.repo.push("grace", {"briefs/tune.md": toy.brief(toy.SEARCH, slot="2"), "briefs/README.md": "Briefs go here."})
    lab.until(lambda: lab.repo.issues)
    issue = Issue(lab, 1).reaches("invalid")
    assert (issue.shown.author, issue.shown.title) == (BOT, "Lower the loss")

    lab.repo.push("grace", {"briefs/tune.md": BRIEF + "Ask @pi.\n```\nMended."})
    issue.reaches("in-review").says("@grace **Improved.**")
    assert [token.type for token in MarkdownIt().parse(issue.shown.body)] == ["fence", "html_block"]

    lab.repo.push("grace", {"briefs/tune.md": BRIEF + "A typo is fixed."})
    lab.kill()
    lab.start().settle()
    assert list(lab.repo.issues) == [1] and issue.campaign.brief.prose.strip().endswith("Mended.")


def test_webhooks_bring_news_without_polling_and_repeats_are_harmless(lab):
    port, lab.settings["poll_interval"] = free_port(), "1h"
    lab.with_project(toy.files(sleep=50)).start("--listen", str(port), LABHAND_WEBHOOK_SECRET="a secret")
    lab.until(lambda: any(request.path.endswith("/activity") for request in lab.hub.requests))
    lab.hub.deliver_webhooks(f"http://127.0.0.1:{port}/webhook", "a secret")
    lab.hub.webhooks.repeat = 3

    issue = lab.open_issue(BRIEF).reaches("running")
    issue.command("/resume")
    issue.comment("/stop")
    issue.reaches("stopped")

    assert len(issue.bot_comments) == 2


def test_a_student_with_only_a_gh_login_gets_the_same_campaign(lab, tmp_path):
    lab.hub.add_user("sam")
    lab.repo = lab.hub.add_repository("sam/toy", toy.files(), collaborators={"eve": "write"}, installed=False)
    login = {key: value for key, value in lab.hub.gh_environment("sam").items() if "proxy" not in key.lower()}
    environment = login | {"GITHUB_API_URL": lab.hub.api_url, "XDG_STATE_HOME": str(tmp_path / "state")}
    lab.process = subprocess.Popen([toy.LABHAND, "serve", "-R", "sam/toy"], env=environment, stderr=lab.log.open("a"))
    lab.root = tmp_path / "state/labhand/serve"

    ignored, issue = (lab.open_issue(BRIEF, by=person) for person in ("eve", "sam"))
    lab.until(lambda: "labhand:in-review" in issue.shown.labels and lab.repo.statuses)

    assert issue.pull.draft and issue.pull.author == "sam" and not ignored.shown.comments
    assert [(status.state, status.context) for status in lab.repo.statuses] == [("success", "labhand evidence")]
    assert not issue.campaign.guidance  # its own comments carry sam's name, and are still not taken for sam's
