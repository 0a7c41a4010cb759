import json
import os
import subprocess
from pathlib import Path

import pytest

from labhand.store import record
from tests import scripts, toy
from tests.local.project import labhand
from tests.standins.model import ScriptedModel, call

pytestmark = pytest.mark.slow
MAKE = 'mkdir "$LABHAND_OUT/a b"; echo 42 >"$LABHAND_OUT/a b/mesh"; echo other >"$LABHAND_OUT/rest"'
READ = 'cp -r "$LABHAND_ARTIFACTS"/inherited/r1/* "$LABHAND_OUT"'


def working(command, prompts, objections=()):
    def script(turn):
        prompts.append(turn.prompt)
        if scripts.is_critic(turn):
            yield call("verdict", accept=True, reasons="Fine.", objections=list(objections))
        elif "- r1 (" in turn.prompt:
            yield call("write_file", path="NOTES.md", content="Made.")
            yield call("finish", summary="The mesh is made.")
        else:
            yield call("run", candidate="baseline", command=command)

    return script


def test_a_continuation_inherits_checked_files_and_open_objections_and_leaves_its_parent_alone(bench, tmp_path):
    bench.run(working(MAKE, [], ["The mesh is coarse."]), toy.brief(toy.TASK))
    journal = (bench.state / "record/events/000000.jsonl").read_bytes()

    drafted = labhand(
        "continue", bench.state, "runs=3", "inherit=r1/a b", "model=openai:big", "--question", "Refine it"
    )
    draft, state, prompts = bench.project / "BRIEF-2.md", tmp_path / "next", []
    assert "Nothing has started" in drafted.stdout and " apply " in drafted.stdout and not state.exists()

    def run(**agent):
        with ScriptedModel(working(READ, prompts), key="k") as model:
            lab = json.loads(scripts.lab_file(model))
            lab["agents"]["default"] |= agent
            toy.write(bench.lab, {"lab.yaml": json.dumps(lab)})
            command = [toy.LABHAND, "run", draft, "--state", state, "--lab", bench.lab]
            return subprocess.run(command, env=os.environ | {"TEST_MODEL_KEY": "k"}, capture_output=True, text=True)

    assert "model: the lab offers openai:scripted" in run().stderr
    mesh = Path(bench.campaign.runs["r1"].receipt.folder, "run/out/a b/mesh")
    mesh.write_text("43\n")
    assert "no longer matches the hash" in run(other_models=["openai:big"]).stderr
    mesh.write_text("42\n")
    assert run(other_models=["openai:big"]).returncode == 0

    child = record.load(state / "record")
    assert (child.opened.title, child.brief.budget.runs) == ("Refine it", 3)
    assert [one.path for one in child.runs["r1"].receipt.outputs if "/out/" in one.path] == ["run/out/a b/mesh"]
    assert "Its answer: The mesh is made." in prompts[0] and "had no answer: The mesh is coarse." in prompts[0]
    assert "The mesh is coarse." in (state / "issue.md").read_text()
    assert '"model":"openai:big"' in (state / "record/events/000000.jsonl").read_text().splitlines()[2]
    assert (bench.state / "record/events/000000.jsonl").read_bytes() == journal
    assert labhand("verify", state).returncode == 0


def test_what_cannot_be_continued_is_refused_and_no_draft_is_overwritten(tmp_path):
    project = toy.write(tmp_path / "toy", toy.files() | {"BRIEF.md": toy.brief(toy.SEARCH, budget="{runs: 9}")})
    state = tmp_path / "state"
    assert "no campaign has been started" in labhand("continue", project).stderr
    labhand("run", project / "BRIEF.md", "--state", state)

    assert "no setting" in labhand("continue", state, "colour=red").stderr
    assert "KEY=VALUE" in labhand("continue", state, "why").stderr
    first = json.loads(labhand("continue", state, "--json").stdout)
    second = json.loads(labhand("continue", state, "kind=task", "usd=1,5", "--json").stdout)

    assert (Path(first["brief"]).name, first["problems"]) == ("BRIEF-2.md", [])
    assert [problem["key"] for problem in second["problems"]] == ["budget.usd"]
    labhand("run", first["brief"], "--state", tmp_path / "next")
    earlier, later = (record.load(folder / "record") for folder in (state, tmp_path / "next"))
    assert later.opened.parent.certifications == (0 if earlier.result else earlier.certifications)
