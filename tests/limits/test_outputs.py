"""Whatever a job leaves behind, nothing outside its folder is read or written, and no more than a limit inside it."""

import json
import resource
import subprocess

import pytest

from labhand.store import record
from tests import toy
from tests.over_ssh.conftest import far  # noqa: F401

pytestmark = pytest.mark.slow

SECRET = "private-xyzzy"
# With no sandbox, which is when a job can reach its log and replace its own folders.
JOB = """\
out=$LABHAND_OUT; run=${out%/run/out}; outside=OUTSIDE
case $1 in
    links)
        cd "$out"; ln -s $outside/results.json .; ln -s $outside folder; ln -s /dev/zero device
        ln -s ../../../../../../../../../../../..$outside/key dots; mkfifo progress.jsonl
        mkdir ..x; echo 1 >..x/plain ;;
    out) rmdir "$out"; ln -s $outside "$out" ;;
    empty) rmdir "$out"; ln -s $outside/empty "$out"; echo '{"loss": 1}' >results.json; echo >made ;;
    tree) cd ..; mv tree moved; ln -s $outside tree ;;
    stage) cd "$run"; mv run moved; ln -s $outside/stage run ;;
    log) cd "$run"; ln -sf $outside/key run.log; mkfifo publish.log ;;
    huge)
        cd "$out"; truncate -s 100G big; truncate -s 2M results.json; truncate -s 300M ../../run.log
        mkdir -p $(printf 'a/%.0s' $(seq 1200)); for n in $(seq 300); do echo >n$n; done ;;
esac
"""
CASES = ["links", "out", "empty", "tree", "stage", "log", "huge"]


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))


@pytest.fixture(params=["here", "over ssh"])
def site(request, tmp_path):
    """A cluster's file, a folder on it, and how a command is started."""
    if request.param == "here":
        return f"kind: workstation\nroot: {tmp_path}/root\nsandbox: none\n", tmp_path, lambda *command: command
    there = request.getfixturevalue("far")
    return there.cluster_file("sandbox: none\n"), there.top, there.hidden


def test_outputs_lead_nowhere_and_are_bounded(site, tmp_path):
    cluster_file, top, command = site
    private = {"key": SECRET, "results.json": json.dumps({"loss": 0, SECRET: 1})}
    outside = toy.write(top / "outside", private | {f"stage/out/{name}": text for name, text in private.items()})
    toy.write(outside, {f"stage/tree/{name}": text for name, text in private.items()})
    (outside / "empty").mkdir()
    for path in (outside, *outside.rglob("*")):
        path.chmod(0o777)
    before = set(outside.rglob("*"))
    keys = {"kind": "sweep", "run": "sh job.sh {case}", "grid": f"{{case: {CASES}}}", "slots": "4"}
    asked = toy.brief(toy.TASK | keys, budget="{runs: 10}", resources="{time: 1m, mem: 200MB}")
    toy.write(tmp_path, {"project/BRIEF.md": asked, "project/job.sh": JOB.replace("OUTSIDE", str(outside))})
    toy.write(tmp_path, {"lab/clusters/c.yaml": cluster_file})
    options = ("--state", tmp_path / "state", "--lab", tmp_path / "lab", "--json")

    try:
        arguments = command(toy.LABHAND, "run", tmp_path / "project/BRIEF.md", *options)
        done = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=cap, timeout=200)
    finally:  # too deep for pytest to tidy away
        subprocess.run(["find", top, "-path", "*/out/a", "-prune", "-exec", "rm", "-rf", "{}", "+"])

    assert json.loads(done.stdout)["state"] == "done", done.stderr
    runs = record.load(tmp_path / "state/record").runs.values()
    receipts = {run.spec.command.split()[-1]: run.receipt for run in runs}
    listed = {case: {one.path for one in receipt.outputs} - {"run.log"} for case, receipt in receipts.items()}
    assert all(receipt.exit_status == 0 for receipt in receipts.values())
    assert listed.pop("links") == {"run/out/..x/plain"}
    assert 190 < len(huge := listed.pop("huge")) <= 200 and "run/out/big" not in huge
    assert receipts["huge"].unlisted_outputs > 100
    assert not {path for paths in listed.values() for path in paths if "key" in path}
    assert not [case for case, receipt in receipts.items() if receipt.metrics.get("loss") == 0]
    assert subprocess.run(["grep", "-rlD", "skip", SECRET, tmp_path / "state"], capture_output=True).stdout == b""
    assert set(outside.rglob("*")) <= before
