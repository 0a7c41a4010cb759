"""What whoever runs `serve` relies on: its log, /healthz, stopping it and upgrading it."""

import json
import shutil
import socket
import subprocess
import sys
import threading
from importlib.resources import files

import httpx
import pytest

from labhand.store import journal, lease
from tests import toy
from tests.client.laptop import Laptop
from tests.scripts import tries

pytestmark = pytest.mark.slow
WELL = {"loop": "ok", "lease": "ok", "github": "ok"}
NEXT_FORMAT = "from labhand.store import journal; journal.FORMAT += 1; import labhand.__main__"
WITH_A_BUG = """
from labhand import kinds
usual = kinds.next_step
kinds.next_step = lambda campaign, *more: 1 / 0 if campaign.opened.title == "Broken" else usual(campaign, *more)
import labhand.__main__"""
FULL_FOR_A_MOMENT = """
from labhand.coordinator.service.floor import Floor
usual = Floor.account
def account(*_):
    Floor.account = usual
    raise OSError("No space left on device")
Floor.account = account
import labhand.__main__"""


def start_listening(lab, *arguments):
    """Returns a function that waits until /healthz says so, and gives its status."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    lab.start("--listen", str(port), *arguments).until(lambda: '"listening"' in lab.log.read_text())
    http = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, verify=False, timeout=60)
    lab.hub.clients.append(http)
    assert http.post("/webhook").status_code == 404

    def health_becomes(**troubles):
        return lab.until(lambda: (reply := http.get("/healthz")).json() == WELL | troubles and reply.status_code)

    return health_becomes


def logged(lab):
    return [json.loads(line) for line in lab.log.read_text().splitlines()]


def waits_for_a_file(lab):
    """A sweep whose run goes on until `go` is called."""
    run = """'cd "$LABHAND_WORK"; echo >>began; until [ -e go ]; do sleep 0.1; done'"""
    issue = lab.open_issue(toy.brief({"kind": "sweep", "run": run, "resources": "{time: 5m}"}))
    began = lab.until(lambda: next(lab.root.glob("work/*/began"), None))
    return issue, began, began.with_name("go").touch


def test_it_says_how_it_is_and_hands_over_on_sigterm_and_status_tells_of_the_gap(lab, tmp_path):
    laptop = Laptop(lab.hub, tmp_path / "laptop")
    health_becomes = start_listening(lab.with_project())
    issue, began, go = waits_for_a_file(lab)
    issue.reaches("running")
    assert health_becomes() == 200
    lab.hub.down = True
    assert health_becomes(github="cannot be read") == 503
    lab.hub.down = False
    assert health_becomes() == 200
    assert laptop.json("status", "lab/toy#1")["coordinator_gone"] is None

    lab.stop()

    assert not lease.holder(lab.root)
    assert "Its coordinator stopped at" in laptop.labhand("status", "lab/toy#1").stdout
    assert all({"event", "level", "timestamp"} <= line.keys() for line in logged(lab))
    assert [line["event"] for line in logged(lab)][-2:] == ["handing over", "stopped"]

    lab.start().until(lambda: not laptop.json("status", "lab/toy#1")["coordinator_gone"])
    assert not issue.campaign.ended
    go()
    lab.until(lambda: issue.campaign.ended)
    assert (began.read_text(), issue.campaign.conclusion.verdict) == ("\n", "complete")


@pytest.mark.long
def test_a_shift_that_waits_for_a_lease_says_so_and_can_be_stopped(lab):
    lab.cluster["runner"] = "login-node"
    theirs = lease.Holder(host="login2", pid=1, born=0, until=4e9)
    toy.write(lab.root, {"lease.json": theirs.model_dump_json()})
    lab.with_project().with_control()
    health_becomes = start_listening(lab, "--shift", "c")

    assert health_becomes(loop="not started", lease="not held", github="not asked yet") == 503
    lab.stop()
    assert lease.holder(lab.root) == theirs


@pytest.mark.long
def test_a_full_disk_is_sat_out_and_shown_in_the_health(lab):
    lab.root.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "small", lab.root], check=True)
    try:
        lab.command = [sys.executable, "-c", "from labhand.store import lease; lease.TERM = 3; import labhand.__main__"]
        health_becomes = start_listening(lab.with_project())
        assert health_becomes() == 200

        subprocess.run(["dd", "if=/dev/zero", f"of={lab.root}/filler", "bs=1M"], capture_output=True)
        assert health_becomes(lease="not held on 1 of 1 roots") == 503

        (lab.root / "filler").unlink()
        assert health_becomes() == 200
    finally:
        subprocess.run(["umount", "--lazy", lab.root], check=True)


@pytest.mark.long
def test_a_campaign_whose_loop_is_broken_stops_no_other(lab):
    lab.command = [sys.executable, "-c", WITH_A_BUG]
    health_becomes = start_listening(lab.with_project())
    broken = lab.open_issue(toy.brief(toy.SEARCH, "# Broken\n\nBring the loss down.\n"))
    assert health_becomes(loop="failing for 1 of 1 campaigns") == 503
    broken.reaches("paused").says("ZeroDivisionError")

    lab.open_issue(toy.brief(toy.SEARCH)).reaches("in-review")

    failures = [line for line in logged(lab) if line["level"] == "error"]
    assert {line["campaign"] for line in failures} == {broken.campaign.opened.id}
    assert "ZeroDivisionError" in failures[0]["exception"]
    lab.kill()
    lab.log.write_text("")


@pytest.mark.long
def test_an_upgrade_in_the_middle_of_a_turn_and_a_job_loses_nothing_and_nor_does_going_back(lab, tmp_path):
    def script(turn):
        in_turn.set()
        upgraded.wait(100)
        yield from tries(3)(turn)

    old, in_turn, upgraded = tmp_path / "old release", threading.Event(), threading.Event()
    for package in ("labhand", "cluster_runner"):
        shutil.copytree(files(package), old / package)
    lab.script = script
    optimization = lab.with_project().start(PYTHONPATH=str(old)).open_issue(toy.brief(toy.OPTIMIZE))
    sweep, began, go = waits_for_a_file(lab)
    lab.until(in_turn.is_set)
    lab.stop()
    shutil.rmtree(old)
    before = journal.read(optimization.folder / "record/events")

    lab.command = [sys.executable, "-c", NEXT_FORMAT]
    lab.start().until(lambda: '"v":2' in (optimization.folder / "record/events/000000.jsonl").read_text())
    lab.stop()
    lab.command = [toy.LABHAND]
    lab.start()
    optimization.says("Upgrade labhand to open it")
    lab.stop()

    lab.command = [sys.executable, "-c", NEXT_FORMAT]
    lab.start()
    upgraded.set()
    go()
    sweep.reaches("done")
    optimization.reaches("in-review").says("**Improved.**")

    after = (optimization.folder / "record/events/000000.jsonl").read_text().splitlines()
    assert after[: len(before)] == [entry.model_dump_json() for entry in before]
    logs = [log.read_text() for log in lab.root.glob(f"runs/{before[0].event.id}/*/run.log")]
    assert [log.count("trained with") for log in logs] == [1] * sum('"run-requested"' in line for line in after)
    assert (began.read_text(), len(optimization.bot_comments), len(sweep.bot_comments)) == ("\n", 2, 2)


@pytest.mark.long
def test_a_ledger_that_cannot_be_written_as_a_campaign_starts_holds_up_nothing(lab):
    lab.command = [sys.executable, "-c", FULL_FOR_A_MOMENT]

    lab.with_project().start().open_issue(toy.brief({"kind": "sweep", "run": "'true'"})).reaches("done")

    assert [line["error"] for line in logged(lab) if "error" in line] == ["No space left on device"]
    lab.kill()
    lab.log.write_text("")
