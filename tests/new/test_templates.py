import json
from pathlib import Path

import pytest

from tests import toy
from tests.local.project import commit_all
from tests.new.conftest import labhand


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commit_all(toy.write(tmp_path / "start", {**toy.files(), "BRIEF.md": toy.brief(toy.SEARCH)}))
    commit_all(toy.write(tmp_path / "bare", toy.files()))
    (tmp_path / "start/uncommitted").touch()
    listed = {"start": (tmp_path / "start").as_uri(), "digits": "../bare", "gone": "../gone", "odd": "ext::touch odd"}
    return toy.write(tmp_path / "lab", {"lab.yaml": json.dumps({"templates": listed})})


def test_a_labs_template_is_copied_without_its_history(lab):
    assert f"labhand run mine/BRIEF.md --lab {lab}" in labhand("new", "start", "mine", "--lab", lab)

    assert {path.name for path in Path("mine").iterdir()} == {"BRIEF.md", "train.py", "config.json"}
    labhand("check", "mine")


def test_the_labs_template_is_taken_over_an_example_and_may_lack_a_brief(lab):
    assert "labhand new --from digits" in labhand("new", "digits", "--lab", lab)

    assert Path("digits/train.py").read_text() == toy.TRAIN


@pytest.mark.parametrize("name", ["gone", "odd"])
def test_a_template_that_cannot_be_fetched_leaves_nothing(lab, name):
    assert f"templates.{name} in lab.yaml" in labhand("new", name, "--lab", lab, status=1)

    assert not Path(name).exists() and not (lab / name).exists()


def test_the_templates_are_listed(lab):
    assert {"start", "orbit"} < set(labhand("new", "--lab", lab, "--json")["templates"])
    assert "labhand new --from ." in labhand("new", ".", status=2)
    assert "--lab DIR" in labhand("new", "theirs", status=2)


def test_only_an_example_that_needs_a_model_asks_for_a_lab(lab):
    assert "labhand run orbit/BRIEF.md --lab DIR\n" in labhand("new", "orbit")
    assert "--lab" not in labhand("new", "digits")
