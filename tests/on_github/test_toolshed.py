from types import SimpleNamespace

import pytest

from labhand.coordinator.service.proposing import toolshed_repository
from labhand.lab import Lab
from tests import toy
from tests.on_github.conftest import BOT
from tests.scripts import is_critic
from tests.standins.model import call
from tests.toolshed.conftest import FETCHED, NEWTON, entries


def proposer(turn):
    if is_critic(turn):
        yield call("verdict", accept=True, reasons="Done.")
    else:
        yield call("propose_entry", name="newton", why="It is quick, @pi.", files=NEWTON)
        yield call("finish", summary="Done.")


@pytest.mark.long
def test_a_proposed_entry_becomes_one_draft_pull_request_though_a_reply_is_lost(lab):
    lab.script = proposer
    toy.write(lab.with_project().with_control().folder, entries(squares=FETCHED))
    for path in ("/git/refs$", "/pulls$"):
        lab.hub.fail("POST", f"labhand-control{path}", after_applying=True, actor=BOT)
    issue = lab.start().open_issue(toy.brief(toy.TASK, "# Build a solver\n\nBuild it.\n"))

    notice = issue.says("for the lab's toolshed")

    [pull] = lab.control.pulls.values()
    assert pull.draft and f"/pull/{pull.number})" in notice and "@pi" not in pull.body
    assert lab.control.git("show", f"{pull.head_sha}:toolshed/newton/root.c") == NEWTON["root.c"].strip()
    assert lab.control.git("diff", "--name-only", "main", pull.head_sha).split() == sorted(entries(newton=NEWTON))


@pytest.mark.long
def test_a_lab_with_no_toolshed_on_github_finds_the_proposal_in_the_record(lab):
    lab.script = proposer
    toy.write(lab.with_project().folder, entries(squares=FETCHED))
    issue = lab.start().open_issue(toy.brief(toy.TASK, "# Build a solver\n\nBuild it.\n")).reaches("done")

    issue.says("It has no pull request")

    assert lab.repo.git("show", f"labhand/record-{issue.number}:proposals/newton/root.c") == NEWTON["root.c"].strip()


@pytest.mark.parametrize(
    ("address", "repository"),
    [
        ("https://github.com/lab/shed", "lab/shed"),
        ("git@github.com:lab/shed.git", "lab/shed"),
        ("https://git.example.org/lab/shed.git", "lab/control"),
    ],
)
def test_proposals_go_to_the_toolshed_that_the_lab_names_if_it_is_on_github(address, repository):
    lab = Lab(control="lab/control", toolshed={"git": address})

    assert toolshed_repository(lab, SimpleNamespace(html_url="https://github.com/lab/toy")) == repository
