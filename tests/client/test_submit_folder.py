"""`submit` from a folder that is no clone."""

import pytest

from labhand.client import parcel
from tests import toy
from tests.client.laptop import BRIEF, add_board, show, tree, writes

TOKEN = "ghp_" + "a1" * 18


@pytest.fixture
def project(laptop):
    return laptop.write(toy.files() | {"BRIEF.md": BRIEF})


def made(hub):
    return hub.world.repositories["ada/my-project"]


def test_a_brief_alone_gets_a_private_repository_and_an_issue(hub, laptop):
    brief = toy.brief(toy.TASK)

    sent = laptop.write({"BRIEF.md": brief}).json("submit", laptop.folder)

    assert (sent["campaign"], sent["new_repository"]) == ("ada/my-project#1", True)
    assert made(hub).private and tree(made(hub)) == ["BRIEF.md"]
    assert (made(hub).issues[1].title, made(hub).issues[1].body) == ("Lower the loss", brief)
    assert [path.name for path in laptop.folder.iterdir()] == ["BRIEF.md"]


def test_the_labs_owner_gets_the_repository_and_is_woken(hub, project):
    add_board(hub)
    hub.add_team("lab/ml", ["ada"])
    project.variables["LABHAND_CONTROL"] = "lab/labhand-control"

    assert project.json("submit")["campaign"] == "lab/my-project#1"
    assert [(one.method, one.status) for one in writes(hub) if "control" in one.path][-2:] == [
        ("POST", 201),
        ("DELETE", 204),
    ]


def test_private_files_and_links_that_lead_out_stay_here(hub, project, tmp_path):
    toy.write(tmp_path / "outside", {"key.txt": TOKEN})
    project.write(
        {
            ".env": TOKEN,
            "sub/prod.env": TOKEN,
            "sub/.env/key": TOKEN,
            "briefs/other.md": BRIEF,
            ".gitignore": "*.log",
            "a.log": "",
        }
    )
    for name, target in {"file": tmp_path / "outside/key.txt", "folder": "../outside", "inner": "train.py"}.items():
        (project.folder / name).symlink_to(target)

    checked = project.json("submit", "--check")
    assert not writes(hub)
    project.labhand("submit")

    assert tree(made(hub)) == [".gitignore", "BRIEF.md", "config.json", "inner", "train.py"]
    assert [one["path"] for one in checked["files"]] == tree(made(hub))
    assert [one["path"] for one in checked["left_out"]] == [
        ".env",
        "briefs/other.md",
        "file",
        "folder",
        "sub/.env/",
        "sub/prod.env",
    ]
    assert made(hub).git("show", "main:inner") == "train.py"


def test_every_problem_is_reported_at_once_and_nothing_is_left_on_github(hub, project):
    brief = toy.brief(toy.SEARCH, f"# Title\n{TOKEN}\n", data="./inputs", protect="nothing.py", colour="red")
    project.write({"BRIEF.md": brief, "lib/keys.py": f"import os\n\ntoken = '{TOKEN}'\n"})
    with (project.folder / "weights.bin").open("wb") as file:
        file.truncate(parcel.MOST_FILE_BYTES + 1)

    checked, refused = project.json("submit", "--check", status=2), project.labhand("submit", status=2)

    assert [(one["source"], one["line"], one["key"]) for one in checked["problems"]] == [
        ("BRIEF.md", 9, "data"),
        ("BRIEF.md", 10, "protect"),
        ("BRIEF.md", 11, "colour"),
        ("BRIEF.md", 14, ""),
        ("lib/keys.py", 3, ""),
        ("weights.bin", None, ""),
    ]
    assert "lib/keys.py:3: this looks like a secret" in refused.stderr and TOKEN not in refused.output
    assert not writes(hub)


@pytest.mark.parametrize(
    ("brief", "words"), [("Only prose.", "no front matter"), (BRIEF + "x " * 40_000, "65,536")], ids=["prose", "long"]
)
def test_a_brief_that_no_issue_could_run_is_refused(hub, project, brief, words):
    assert words in project.write({"BRIEF.md": brief}).labhand("submit", status=2).stderr
    assert not writes(hub)


def test_submitting_twice_opens_one_issue_unless_asked(hub, project):
    first, second = project.json("submit"), project.json("submit")
    assert second["already_submitted"] == second["url"] == first["url"]

    project.write({"notes.txt": "new"})
    assert "--again" in project.labhand("submit", status=2).stderr
    assert (list(made(hub).issues), len(hub.pushes)) == ([1], 1)

    again = project.json("submit", "--again")
    assert again["campaign"] == "ada/my-project#2" and "notes.txt" in tree(made(hub), again["base"])
    assert "notes.txt" not in tree(made(hub))


def test_a_failed_campaign_can_be_submitted_again_without_a_removed_file(hub, project):
    project.write({"old.py": ""}).labhand("submit")
    hub.install_app("ada")
    show(hub, made(hub).issues[1], "failed", "It failed.")
    (project.folder / "old.py").unlink()

    sent = project.json("submit")

    assert (sent["campaign"], sent["removed"]) == ("ada/my-project#2", ["old.py"])
    assert "old.py" not in tree(made(hub), sent["base"])


def test_writes_with_no_clear_answer_happen_once(hub, project):
    hub.fail("POST", "/user/repos", after_applying=True)
    hub.fail("POST", "/issues$", after_applying=True)

    assert project.json("submit")["campaign"] == "ada/my-project#1"
    assert list(made(hub).issues) == [1]


def test_after_a_failed_push_the_same_command_carries_on(hub, project):
    hub.fail("POST", "git-receive-pack")

    assert "no issue was opened" in project.json("submit", status=1)["reason"]
    assert project.json("submit")["campaign"] == "ada/my-project#1"
    assert "train.py" in tree(made(hub))


def test_a_namesake_is_not_written_to(hub, project):
    hub.add_repository("ada/my-project", {"thesis.tex": ""})

    assert "this folder is no clone of it" in project.labhand("submit", status=2).stderr
    assert not writes(hub)


def test_a_brief_alone_runs_on_a_named_repository_as_it_stands(hub, laptop, repo):
    laptop.write({"BRIEF.md": BRIEF}).labhand("submit", "-R", "lab/toy")

    assert repo.issues[1].body == BRIEF and not hub.pushes


def test_a_brief_in_the_home_folder_does_not_send_it(hub, laptop):
    toy.write(laptop.home, {"BRIEF.md": toy.brief(toy.TASK)})

    assert "home folder" in laptop.labhand("submit", laptop.home, status=2).stderr


def test_a_client_that_is_too_old_is_told_how_to_upgrade(hub, project, repo):
    add_board(hub, oldest_client="99.0")

    refused = project.labhand("submit", "-R", "lab/toy", status=2)

    assert "needs 99.0 or later" in refused.stderr and "labhand install" in refused.stderr
    assert not repo.issues
