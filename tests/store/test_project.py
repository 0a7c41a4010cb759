"""Which of a folder's files become the baseline."""

import pytest

from labhand.store.code import Code
from labhand.store.project import Folder
from tests import toy
from tests.local.project import commit_all, git


@pytest.fixture
def code(tmp_path):
    return Code(tmp_path / "code.git").create()


@pytest.fixture
def home(tmp_path):
    return toy.write(tmp_path / "project", {".gitignore": "*.log\n", "train.py": "", "old.log": ""})


@pytest.mark.parametrize("is_repository", [False, True])
def test_it_is_what_git_would_commit_without_private_litter(home, code, is_repository):
    if is_repository:
        commit_all(home)
    toy.write(home, dict.fromkeys([".env", "env/pyvenv.cfg", "env/lib/x.py", "__pycache__/a.pyc", "né w.py"], ""))
    commit_all(toy.write(home / "vendored", {"lib.py": ""}))

    assert Folder(home, code).files == [".gitignore", "né w.py", "train.py", "vendored/lib.py"]


def test_files_come_back_byte_for_byte(home, code, tmp_path):
    toy.write(home, {".gitattributes": "* text=auto eol=lf ident\n", "run.sh": "$Id$\r\n"})
    (home / "run.sh").chmod(0o755)
    (home / "link").symlink_to("run.sh")

    code.export(Folder(home, code).snapshot(code), tmp_path / "copy")

    assert (tmp_path / "copy/link").is_symlink()
    assert (tmp_path / "copy/run.sh").read_bytes() == b"$Id$\r\n"
    assert (tmp_path / "copy/run.sh").stat().st_mode & 0o100


def test_inputs_are_left_out_by_whichever_path_they_are_named(home, code, tmp_path):
    toy.write(home, {"test/answers": "", "tests.py": ""})
    commit_all(home)
    (tmp_path / "shortcut").symlink_to(home)

    folder = Folder(home, code, [tmp_path / "shortcut/test"])

    assert folder.files == folder.at("HEAD", tmp_path / "base").files == [".gitignore", "tests.py", "train.py"]


def test_a_project_may_lie_under_a_clusters_root(home, code, tmp_path):
    assert Folder(home, code, [tmp_path]).files == [".gitignore", "train.py"]


def test_a_revision_keeps_what_was_committed_in_spite_of_gitignore(home, code, tmp_path):
    git(home, "init", "-q")
    git(home, "add", "-f", "old.log")
    commit_all(home)
    toy.write(home, {"train.py": "edited", "new.py": ""})

    earlier = Folder(home, code).at("HEAD", tmp_path / "base")

    assert earlier.files == [".gitignore", "old.log", "train.py"]
    assert earlier.read("train.py") == b""
