import os
import subprocess
import sys
import time

import pytest

from labhand.store import lease
from labhand.store.lease import Holder, Lease, LeaseLost, LeaseTaken

HOLD = """
import pathlib, sys
from labhand.store.lease import Lease
Lease(pathlib.Path(sys.argv[1])).acquire()
print(flush=True)
sys.stdin.read()
"""


def held_by(folder, **facts):
    (folder / "lease.json").write_text(Holder.of_this_process().model_copy(update=facts).model_dump_json())


def test_it_is_held_by_one_until_released(tmp_path):
    first = Lease(tmp_path)
    first.acquire()

    with pytest.raises(LeaseTaken, match=f"process {os.getpid()}"):
        Lease(tmp_path).acquire()
    first.release()
    Lease(tmp_path).acquire()
    with pytest.raises(LeaseLost):
        first.check()


@pytest.mark.slow
def test_a_killed_holder_on_this_machine_is_not_waited_for(tmp_path):
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        with pytest.raises(LeaseTaken):
            Lease(tmp_path).acquire()
        process.kill()

    Lease(tmp_path).acquire()


def test_a_process_that_reuses_the_holders_number_is_not_the_holder(tmp_path):
    held_by(tmp_path, born=-1.0)

    Lease(tmp_path).acquire()


def test_another_machines_lease_lasts_its_term_and_the_clocks_skew(tmp_path):
    held_by(tmp_path, host="login2", until=time.time() - 1)
    with pytest.raises(LeaseTaken, match=r"on login2\. If that has died, try again in \d s"):
        Lease(tmp_path).acquire()

    held_by(tmp_path, host="login2", until=time.time() - lease.SKEW)
    Lease(tmp_path).acquire()


def test_after_a_lapse_the_holder_goes_on_only_if_nobody_took_over(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "TERM", 0)
    mine = Lease(tmp_path)
    mine.acquire()
    mine.check()

    held_by(tmp_path, host="login2")

    with pytest.raises(LeaseLost):
        mine.check()
    mine.release()
    assert lease.holder(tmp_path).host == "login2"


def test_a_file_cut_short_holds_nothing(tmp_path):
    (tmp_path / "lease.json").write_text('{"host": "lo')

    Lease(tmp_path).acquire()
