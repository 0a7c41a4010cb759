import json
import subprocess

import pytest

from tests import toy
from tests.local.project import EXACT_TRAIN, Project, commit_all, contents, git

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("place", ["no repository", "top", "subfolder", "ignored subfolder"])
def test_git_applies_the_patch_wherever_the_project_lies(tmp_path, place):
    top = tmp_path / "work"
    project = Project(tmp_path, "work/les modèles" if "subfolder" in place else "work").write()
    if place != "no repository":
        commit_all(toy.write(top, {".gitignore": "les*\n" if "ignored" in place else ""}))
    before = contents(top)

    patch = project.run()["patch"]

    assert contents(top) == before
    git(project.folder, "apply", patch)
    assert (project.folder / "config.json").read_text() == '{"x": 3}\n'


def test_a_search_over_arguments_leaves_the_command_to_run(project):
    train = EXACT_TRAIN.replace('json.load(open("config.json"))["x"]', 'int(["0", *__import__("sys").argv[2:]][-1])')
    project.write(files={"train.py": train}, search='{args: "--{name} {value}", space: {x: {choices: [1, 3]}}}')

    git(project.folder, "apply", project.run()["patch"])

    subprocess.run(["sh", "search-result.sh"], cwd=project.folder, check=True)
    assert json.loads((project.folder / "results.json").read_text()) == {"loss": 0}


def test_base_starts_from_that_commit_and_not_from_the_folder(project):
    project.write(base="good", files={"config.json": '{"x": 1}\n'})
    commit_all(project.folder)
    git(project.folder, "tag", "good")
    toy.write(project.folder, {"train.py": "raise SystemExit(1)"})
    commit_all(project.folder)

    status = project.run()

    assert (status["verdict"], status["metric"]["baseline"]) == ("improved", 4)
