import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.long
@pytest.mark.skipif(os.geteuid() != 0, reason="its testbed and its disks take root")
def test_a_short_soak_with_each_fault_breaks_no_promise(bubblewrap):
    short = ["--kills", "5", "--mean-life", "1", "--kinds", "sweep", "task", "--at-once", "2", "--longest-outage", "1"]
    command = [sys.executable, "-m", "benchmarks.soak", *short, "--patience", "150", "--port", "17920"]

    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "  receipts: complete" in done.stdout
