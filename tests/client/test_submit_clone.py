"""`submit` from a clone: what runs is what the person sees, and the clone and its default branch stay as they are."""

import pytest

from labhand import brief
from labhand.client.issue import with_base
from tests import toy
from tests.client.laptop import BRIEF, Laptop, push, tree, writes

TOKEN = "ghp_" + "a1" * 18


@pytest.fixture
def clone(laptop, repo):
    return laptop.clone(repo).write({"BRIEF.md": BRIEF})


def base_of(issue):
    return brief.parse(issue.body).brief.base


def test_a_clone_that_github_has_sends_only_the_issue(hub, clone, repo):
    assert clone.json("submit")["campaign"] == "lab/toy#1"
    assert repo.issues[1].body == BRIEF and not hub.pushes


def test_unpushed_and_uncommitted_work_goes_on_a_branch_as_one_commit(hub, clone, repo):
    clone.commit({"lib.py": f"token = '{TOKEN}'", ".env": TOKEN})
    clone.commit({"lib.py": "token = None"})
    clone.write({"config.json": '{"x": 1}', "new.py": ""})
    main, before = repo.refs()["refs/heads/main"], (clone.git("status", "--short"), clone.git("for-each-ref"))

    clone.labhand("submit")

    base = base_of(repo.issues[1])
    assert tree(repo, base) == ["config.json", "lib.py", "new.py", "train.py"]
    assert repo.git("show", f"{base}:config.json") == '{"x": 1}'
    assert repo.git("rev-parse", f"{base}^") == repo.refs()["refs/heads/main"] == main
    assert (clone.git("status", "--short"), clone.git("for-each-ref")) == before


def test_the_same_work_is_pushed_once_and_a_branch_that_moved_is_left_alone(hub, clone, repo):
    first = clone.write({"new.py": ""}).json("submit")
    assert clone.json("submit")["url"] == first["url"]
    assert clone.json("submit", "--again")["base"] == first["base"] and len(hub.pushes) == 1

    push(repo, first["base"], {"merged.py": ""})

    assert "merged.py" not in tree(repo, clone.json("submit", "--again")["base"])
    assert "merged.py" in tree(repo, first["base"])


def test_a_pushed_branch_is_named_as_the_base(hub, clone, repo):
    clone.git("switch", "-qc", "idea")
    clone.commit({"lib.py": ""})
    clone.git("push", "-q", str(repo.path), "idea")

    clone.labhand("submit")

    assert base_of(repo.issues[1]) == "idea" and not hub.pushes


def test_a_clone_that_is_behind_runs_its_own_commit(clone, repo):
    push(repo, "main", {"later.py": ""})

    clone.labhand("submit")

    assert base_of(repo.issues[1]) == clone.git("rev-parse", "HEAD")


def test_a_shallow_clone_can_send_work(laptop, repo):
    push(repo, "main", {"second.py": ""})

    sent = laptop.clone(repo, "--depth=1").write({"BRIEF.md": BRIEF, "new.py": ""}).json("submit")

    assert {"second.py", "new.py"} <= set(tree(repo, sent["base"]))


def test_a_folder_that_became_a_link_is_not_followed(laptop, repo, tmp_path):
    push(repo, "main", {"inputs/a.txt": "public"})
    laptop.clone(repo).write({"BRIEF.md": BRIEF, "new.py": ""})
    (laptop.folder / "inputs").rename(tmp_path / "elsewhere")
    (laptop.folder / "inputs").symlink_to(toy.write(tmp_path / "elsewhere", {"a.txt": "private"}))

    assert repo.git("show", f"{laptop.json('submit')['base']}:inputs/a.txt") == "public"


def test_the_briefs_own_base_must_be_on_github_as_it_is_here(hub, clone, repo):
    clone.commit({"lib.py": ""})
    for base, words in {"main": "not the same here", "nowhere": "has no branch", "a" * 40: "has no branch"}.items():
        assert words in clone.write({"BRIEF.md": toy.brief(toy.SEARCH, base=base)}).labhand("submit", status=2).stderr

    clone.git("push", "-q", str(repo.path), "main")
    clone.write({"BRIEF.md": (typed := toy.brief(toy.SEARCH, base="main"))}).labhand("submit")
    assert repo.issues[1].body == typed and not hub.pushes


def test_unpushed_work_is_not_published(hub, clone, repo):
    repo.private = False

    assert "is public" in clone.write({"notes.txt": ""}).labhand("submit", status=2).stderr
    assert not writes(hub)


def test_someone_who_cannot_write_is_refused(hub, repo, tmp_path):
    dana = Laptop(hub, tmp_path / "dana", "dana").clone(repo).write({"BRIEF.md": BRIEF})

    assert "you cannot write" in dana.labhand("submit", status=2).stderr


def test_a_clone_from_elsewhere_is_not_copied_unasked(hub, clone):
    clone.git("remote", "set-url", "origin", "/somewhere/else.git")

    assert "has no remote on github.localhost" in clone.labhand("submit", status=2).stderr
    assert not writes(hub)


def test_a_project_below_the_top_is_refused_or_gets_its_own_repository(hub, clone):
    clone.write({f"sub/{name}": text for name, text in (toy.files() | {"BRIEF.md": BRIEF}).items()})

    assert "top of the repository" in clone.labhand("submit", "sub", status=2).stderr
    clone.labhand("submit", "sub", "-R", "ada/sub")
    assert tree(hub.world.repositories["ada/sub"]) == ["BRIEF.md", "config.json", "train.py"]


def test_a_brief_that_starts_by_itself_is_not_submitted_too(laptop, repo):
    push(repo, "main", {"briefs/one.md": BRIEF})
    laptop.clone(repo).write({"briefs/two.md": BRIEF + "More."})

    assert "starts a campaign by itself" in laptop.labhand("submit", "briefs/one.md", status=2).stderr
    assert "will start another campaign" in laptop.labhand("submit", "briefs/two.md").stderr
    assert list(repo.refs()) == ["refs/heads/main"]


@pytest.mark.parametrize(
    "typed",
    [
        "# Title\n\n```yaml\n# why\nkind: task\nbudget:\n  runs: 5\n```\nWork.",
        "---\n  kind: task\n  budget: {runs: 5}\n---\nWork.",
        "---\n{kind: task, budget: {runs: 5}}\n---\nWork.",
    ],
)
def test_the_base_is_added_however_the_brief_is_laid_out(typed):
    assert brief.parse(with_base(typed, "0123")).brief == brief.parse(typed).brief.model_copy(update={"base": "0123"})
