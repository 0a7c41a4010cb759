import json
import re
import shutil
from pathlib import Path

import pytest

from tests import toy
from tests.environments.containers import apptainer, image_root, sif  # noqa: F401
from tests.local.project import labhand
from tests.scripts import is_critic
from tests.standins.model import call
from tests.toolshed.conftest import CHECK, DOCS_KEY, FETCHED, HEAD, NEWTON, SQUARES, hash_of, source

pytestmark = pytest.mark.slow

SWEEP = {"kind": "sweep", "resources": "{time: 1m, mem: 200MB}"}
SUPPLIED = SWEEP | {"tools": "newton", "data": "squares/train", "held_out": "squares/test", "run": "sh run.sh"}
SCRIPTS = {
    "run.sh": """\
set -e
with-newton root "$(cat squares/train/n)" >"$LABHAND_OUT/root"
with-newton sh -c '! touch "$LABHAND_PREFIX/bin/mine"'
if touch squares/train/mine || cat squares/test/n "$(readlink squares/train)/../test/n" | grep 81; then exit 1; fi
""",
    "score.sh": """\
printf '{"train": %s, "test": %s}' $(cat "$LABHAND_RUN_OUT/root") $(with-newton root $(cat squares/test/n)) \\
  >results.json
""",
}


def problems(status):
    return "\n".join(f"{one['key']}: {one['message']}" for one in status["problems"])


@pytest.mark.parametrize("way", ["login node", pytest.param("ssh", marks=pytest.mark.long)])
def test_a_sandboxed_slurm_job_uses_a_tool_and_a_data_set_and_its_receipt_names_them(shed, slurm, way, request):
    if way == "ssh":
        shed.over_ssh(request.getfixturevalue("far"))
    else:
        shed.on("hpc", f"kind: slurm\nroot: {shed.top / 'root'}\npoll_interval: 0.3s")
    tool, _ = shed.holds(newton=NEWTON, squares=FETCHED).tools("install", "newton", "squares")["entries"]

    shed.run(toy.brief(SUPPLIED, score="sh score.sh"), SCRIPTS)

    receipt = shed.campaign.runs["r1"].receipt
    assert (receipt.metrics["train"], receipt.metrics["test"]) == (7, 9) and receipt.sandboxed and receipt.job.isdigit()
    assert [(one.kind, one.name, one.version, one.identity) for one in receipt.toolshed] == [
        ("tool", "newton", "1.0", tool["identity"]),
        ("data", "squares", "2026-01", hash_of(SQUARES)),
    ]
    for page in ("report.html", "record/runs/000/r1/README.md"):
        assert tool["identity"] in (text := (shed.state / page).read_text()) and hash_of(SQUARES) in text


def test_a_brief_is_refused_for_what_the_toolshed_lacks_or_has_not_made_ready(shed):
    shed.holds(newton=NEWTON, squares=FETCHED)

    said = problems(shed.run(toy.brief(SUPPLIED, tools="[newtn, squares]", data="squares", score="x"), status=2))
    assert "Did you mean newton?" in said and "squares is not a tool" in said
    assert '"squares/test" and "squares" overlap' in said

    said = problems(shed.run(toy.brief(SUPPLIED, score="x"), status=2))
    assert "tools: newton is not installed on this machine. Have `labhand tools install newton` run" in said
    assert "both the toolshed and the project" in problems(shed.run(toy.brief(SUPPLIED, score="x"), {"squares": ""}, 2))


@pytest.mark.long
def test_held_out_data_that_jobs_could_reach_by_another_name_is_refused(shed):
    folder = toy.write(shed.top / "store/squares", SQUARES)
    manifest = f"kind: data\nsummary: Squares\nversion: 1\nat: {folder}\nsha256: {hash_of(SQUARES)}"
    shed.holds(squares={"entry.yaml": manifest}).tools("check")

    brief = toy.brief(SWEEP, run="x", score="x", data=f"[{folder.parent}, squares/dev]", held_out="squares/test")

    said = problems(shed.run(brief, status=2))
    assert '"squares/test" lies inside data' in said and 'no "squares/dev"' in said


@pytest.mark.long
def test_no_job_starts_with_a_tool_that_changed_after_the_campaign_began(shed):
    program = toy.write(shed.top / "opt", {"bin/root": "#!/bin/sh\necho 1.41421356237\n"}) / "bin/root"
    program.chmod(0o755)
    shed.holds(newton={"entry.yaml": f"{HEAD}at: {shed.top / 'opt'}\n{CHECK}"}).tools("check")
    shed.on("box", f"kind: workstation\nroot: {shed.top / 'box'}\nsandbox: none").tools("check")
    brief = toy.brief(SWEEP, tools="newton", run=f"with-newton root 2; echo '#' >>{program}", repeats=2, slots=1)

    status = shed.run(brief, status=1)

    assert status["state"] == "paused" and "its files have changed since its check" in status["reason"]
    assert [run.complete for run in shed.campaign.runs.values()] == [True, False]
    shed.tools("check")
    assert "no longer what this campaign began with" in shed.run(brief, status=1)["reason"]


@pytest.mark.long
def test_a_campaign_keeps_its_build_of_a_tool_that_is_built_again(shed):
    dated = NEWTON["entry.yaml"].replace("cc root.c", 'date +%N >"$LABHAND_PREFIX/bin/made" && cc root.c')
    first = shed.holds(newton=NEWTON | {"entry.yaml": dated}).one("install", "newton")["identity"]
    shed.run(brief := toy.brief(SWEEP, tools="newton", run="with-newton root 2", repeats=2, slots=1))
    [journal] = shed.top.rglob("record/events/*.jsonl")
    journal.write_text(journal.read_text().splitlines(keepends=True)[0])
    shutil.rmtree(journal.parents[2] / "runs")

    assert shed.one("install", "newton", "--again")["identity"] != first

    assert shed.run(brief)["verdict"] == "complete"
    assert shed.campaign.runs["r2"].receipt.toolshed[0].identity == first


def test_an_agent_uses_a_tool_asks_a_source_and_proposes_an_entry(shed):
    def script(turn):
        if is_critic(turn):
            assert not {"consult", "propose_entry"} & turn.tools
            yield call("verdict", accept=True, reasons="Done.")
            return
        assert "`root N` prints a square root." in turn.prompt
        assert "8.0000" in (yield call("shell", command="with-newton root 64 | tee ANSWER.md"))
        listing = yield call("consult", source="handbook")
        assert "look_up: What the handbook says" in listing and "erase" not in listing
        assert "allows only" in (yield call("consult", source="handbook", call="erase"))
        assert "page 12" in (yield call("consult", source="handbook", call="look_up", arguments={"word": "root"}))
        assert DOCS_KEY not in (yield call("shell", command="env; cat /proc/*/environ"))
        offer = {"name": "heron", "why": "It converges fast."}
        assert "Only the lab" in (yield call("propose_entry", **offer, files=source()))
        assert "plain names" in (yield call("propose_entry", **offer, files=NEWTON | {"../x": "x"}))
        assert "Proposed" in (yield call("propose_entry", **offer, files=NEWTON))
        yield call("finish", summary="It is in ANSWER.md.")

    shed.holds(newton=NEWTON, handbook=source("calls: look_up")).tools("install", "newton")
    with shed.model(script) as model:
        assert shed.run(toy.brief(toy.TASK, "# Take a root\n", tools="Newton"))["verdict"] == "accepted"

    answer = shed.state / "record" / shed.campaign.toolshed.consulted[-1].path
    assert answer.read_text() == "root: see page 12. You showed [redacted] and None."
    assert DOCS_KEY not in json.dumps(model.requests)
    added = shed.tools("add", str(shed.state / "record/proposals/heron"))
    assert Path(added["folder"], "root.c").read_text() == NEWTON["root.c"]
    answer.write_text("root: see page 13.")
    [failure] = re.findall(r"knowledge/\w+\.txt.*", labhand("verify", shed.state).stdout)
    assert "it is not what handbook returned" in failure


@pytest.mark.long
def test_the_fusion_pack_works_in_a_slurm_job_beside_the_projects_own_python(shed, slurm):
    shed.on("hpc", f"kind: slurm\nroot: {shed.top / 'root'}\npoll_interval: 0.3s").tools("install", "fusion")
    command = "with-fusion python -c 'import cherab.core, imas, raysect.optical' && ! python -c 'import cherab'"

    shed.run(toy.brief(SWEEP, run=json.dumps(command), tools="fusion", resources="{time: 2m, mem: 1GB}"))

    assert [one.name for one in shed.campaign.runs["r1"].receipt.toolshed] == ["fusion"]


@pytest.mark.long
def test_a_conda_tool_is_created_in_the_sandbox_and_reaches_jobs(shed):
    check = """check: {run: 'jq -n "{root: (2 | sqrt)}" >$LABHAND_OUT/results.json', expect: 1.41 < root < 1.42}"""
    shed.holds(jq={"entry.yaml": f"kind: tool\nsummary: jq\nversion: 1.8\ninstall: {{conda: jq=1.8.2}}\n{check}"})
    shed.tools("install", "jq")

    shed.run(toy.brief(SWEEP, run="with-jq jq --version | grep 1.8.2", tools="jq"))

    assert shed.campaign.runs["r1"].complete


@pytest.mark.long
def test_jobs_run_in_a_tool_that_is_a_container(shed, apptainer, sif):  # noqa: F811
    check = (
        """check: {run: 'hello | sed "s/hello yes/{\\"said\\": 1}/" >$LABHAND_OUT/results.json', expect: said == 1}"""
    )
    shed.holds(box={"entry.yaml": f"kind: tool\nsummary: An image\nversion: 1\ninstall: {{image: {sif}}}\n{check}"})
    shed.tools("install", "box")

    assert "is a container" in problems(shed.run(toy.brief(SWEEP, run="x", tools="box", env="machine"), status=2))
    shed.run(toy.brief(SWEEP, run="with-box hello | grep yes", tools="box"))

    assert shed.campaign.runs["r1"].receipt.environment.startswith("image:")
