import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests import toy
from tests.scripts import candidate_in, is_critic
from tests.standins.model import call
from tests.toolshed.conftest import CHECK, FETCHED, HEAD, NEWTON, ROOT_C, SQUARES, hash_of, source

pytestmark = pytest.mark.slow
HERE = "this machine"


def test_an_existing_build_is_detected_then_ready_then_failing_once_it_is_wrong(shed):
    program = shed.top / "opt/bin/root"
    shed.holds(newton={"entry.yaml": f"{HEAD}at: {shed.top / 'opt'}\n{CHECK}"})
    assert shed.states("newton") == {HERE: "not installed"}

    toy.write(shed.top, {"opt/bin/root": "#!/bin/sh\necho 1.41421356237\n"})
    program.chmod(0o755)
    assert shed.states("newton") == {HERE: "detected"}
    ready = shed.one("check")
    assert ready["numbers"] == {"root": 1.41421356237} and shed.states("newton") == {HERE: "ready"}

    program.write_text('#!/bin/sh\ntouch "$0.x" 2>/dev/null || echo 1.5\n')
    assert shed.states("newton") == {HERE: "detected"}
    failing = shed.one("check", "newton", status=1)
    assert failing["why"] == "abs(root - sqrt(2)) < 1e-9 does not hold, with root = 1.5"
    assert failing["identity"] != ready["identity"] and shed.states("newton") == {HERE: "failing"}


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ("{run: 'true', expect: x < 1}", "its check wrote no finite x"),
        ("""{run: 'echo "{\\"x\\": NaN}" >$LABHAND_OUT/results.json', expect: not x > 1}""", "wrote no finite x"),
        ("""{run: 'echo "{\\"x\\": 0}" >$LABHAND_OUT/results.json; ls /gone', expect: x < 1}""", "status 2.\nls: "),
        ("{run: sleep 60, expect: x < 1, time: 0.2s}", "its check took over"),
    ],
)
def test_a_check_that_shows_nothing_never_passes(shed, check, why):
    shed.holds(newton={"entry.yaml": f"{HEAD}at: {toy.write(shed.top / 'opt', {'bin/x': ''})}\ncheck: {check}"})

    row = shed.one("install", "newton", status=1)

    assert row["state"] == "failing" and why in row["why"]


def test_a_data_set_is_ready_only_with_the_hash_that_its_entry_gives(shed):
    folder = toy.write(shed.top / "the squares", SQUARES)
    manifest = f"kind: data\nsummary: Squares\nversion: 1\nat: {folder}\n"

    asked = shed.holds(squares={"entry.yaml": manifest}).one("install", "squares", status=1)["why"].splitlines()[-1]
    assert asked == f"sha256: {hash_of(SQUARES)}"
    assert shed.holds(squares={"entry.yaml": manifest + asked}).one("check")["state"] == "ready"

    (folder / "test/n").rename(shed.top / "n")
    assert "and its entry says" in shed.one("check", status=1)["why"]
    (folder / "test/n").symlink_to(shed.top / "n")
    assert "leads out of it" in shed.one("check", status=1)["why"]


@pytest.mark.long
def test_each_cluster_has_its_own_state_and_one_that_is_away_is_said_to_be(shed, far):
    shed.holds(newton=NEWTON, squares=FETCHED).over_ssh(far).on("box", f"kind: workstation\nroot: {shed.top}/box")

    tool, data = shed.tools("install", "newton", "squares", "--cluster", "far")["entries"]

    assert data["identity"] == hash_of(SQUARES) and Path(tool["path"]).is_relative_to(far.root)
    assert shed.states("newton") == {"box": "not installed", "far": "ready"}
    shutil.rmtree(data["path"])  # as a purge of scratch storage does
    assert shed.states("squares")["far"] == "not installed"
    far.relay.down = True
    assert re.search(r"newton +tool +1\.0 +not installed +away", shed.command("tools", "list"))


@pytest.mark.long
def test_a_tools_modules_are_loaded_for_it(shed):
    program = toy.write(shed.top / "apps", {"bin/root": "#!/bin/sh\necho 1.41421356237\n"}) / "bin/root"
    program.chmod(0o755)
    profile = f'module() {{ [ "$2" != roots/2 ] || export PATH={program.parent}:$PATH; }}'
    shed.variables["HOME"] = str(toy.write(shed.top / "home", {".bash_profile": profile}))
    manifest = f"{HEAD}at: {toy.write(shed.top / 'opt', {'bin/x': ''})}\n{CHECK}"

    assert shed.holds(newton={"entry.yaml": manifest}).one("check", status=1)["state"] == "failing"
    assert shed.holds(newton={"entry.yaml": manifest + "modules: roots/2"}).one("check")["state"] == "ready"


def test_a_path_that_holds_the_home_folder_is_never_mounted(shed):
    shed.variables["HOME"] = str(toy.write(shed.top / "users/ada", {".ssh/key": ""}))
    shed.holds(newton={"entry.yaml": f"{HEAD}at: {shed.top / 'users'}\n{CHECK}"})

    assert "holds your home folder" in shed.one("install", "newton", status=1)["why"]


@pytest.mark.long
def test_a_source_is_checked_by_asking_for_its_calls(shed):
    assert shed.holds(handbook=source()).one("check")["calls"] == ["look_up", "erase"]
    assert "no call lookup" in shed.holds(handbook=source("calls: lookup")).one("check", status=1)["why"]


@pytest.mark.long
def test_a_build_that_fails_leaves_nothing_and_shows_its_log(shed):
    row = shed.holds(newton=NEWTON | {"root.c": "oops"}).one("install", "newton", status=1)

    assert row["state"] == "failed" and "root.c:1" in row["why"]
    assert shed.states("newton") == {HERE: "not installed"}


@pytest.mark.long
def test_a_tool_that_agents_built_is_ready_only_when_the_labs_check_passes(shed):
    def script(turn):
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="It says that it works.")
        elif re.search(r"r\d+ \(task of c\d+\): complete", turn.prompt):
            yield call("finish", summary="It is built.")
        else:
            assert "Compile root.c." in turn.prompt and "1e-9" not in (yield call("shell", command="cat *.c *.yaml"))
            assert "sqrt(2)" not in turn.prompt
            steps = 50 if "its check gave root = 1.5" in turn.prompt else 1
            build = f'mkdir "$1/bin"; sed "s/< 50/< {steps}/" root.c | cc -x c - -o "$1/bin/root"'
            yield call("write_file", path="build.sh", content=build)
            made = candidate_in((yield call("propose", title="Build it", rationale="As asked.")))
            yield call("run", candidate=made, command='sh build.sh "$LABHAND_PUBLISH"', publish="newton")

    install = "install: {task: Compile root.c., budget: {runs: 3}, resources: {time: 1m}}\n"
    shed.holds(newton={"entry.yaml": HEAD + install + CHECK, "root.c": ROOT_C})
    with shed.model(script) as model:
        assert shed.one("demo", "newton", status=1)["state"] == "not installed" and not model.requests
        assert shed.one("install", "newton", status=1)["state"] == "failing"
        built = shed.one("install", "newton", "--again")
        asked = len(model.requests)
        next(shed.top.rglob("toolshed/newton/*/state.json")).unlink()  # as if its check had been interrupted
        assert shed.one("install", "newton")["path"] == built["path"] and len(model.requests) == asked

    assert built["state"] == "ready" and "/artifacts/" in built["path"]
    assert "holds other files" in shed.tools("demo", "newton", "--out", shed.top, status=2)["problems"][0]["message"]


@pytest.mark.long
def test_the_fusion_demo_needs_no_lab_and_no_model(tmp_path, bubblewrap, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    done = subprocess.run([toy.LABHAND, "tools", "demo", "fusion", "--json"], cwd=tmp_path, capture_output=True)

    [row] = json.loads(done.stdout)["entries"]
    assert (done.returncode, row["state"], row["why"]) == (0, "ready", "")
    assert row["numbers"]["chord_error"] < 1e-6 and row["numbers"]["density_exponent"] == pytest.approx(2)
    assert (tmp_path / "fusion-demo/fusion.png").read_bytes().startswith(b"\x89PNG")
