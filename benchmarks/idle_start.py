"""An idle lab: from the start of the shift's job, run by act, to the first comment on a new issue."""

import os
import signal
import tempfile
import time
from pathlib import Path
from statistics import median

from labhand.store import lease
from tests import toy
from tests.lab_setup import act
from tests.lab_setup.operator import Operator
from tests.standins.github import GitHubStandIn

REPEATS = 5


def measure(folder):
    """Seconds for a shift that finds nothing to do, and seconds to the acknowledgement."""
    with GitHubStandIn(folder, app=False) as hub:
        project = hub.add_repository("lab/toy", toy.files())
        ada = Operator(folder, hub).with_lab(poll_interval="5s")
        act.shift(ada).succeeds()  # installs the pin, as `lab runner` does
        started = time.perf_counter()
        act.shift(ada).succeeds()
        idle = time.perf_counter() - started

        hub.rest("ada").post("/repos/lab/toy/issues", json={"title": "Tune x", "body": toy.brief(toy.SEARCH)})
        started, run = time.perf_counter(), act.shift(ada)
        toy.eventually(lambda: project.issues[1].comments)
        acknowledged = time.perf_counter() - started
        hub.rest("ada").patch("/repos/lab/toy/issues/1", json={"state": "closed"})
        toy.eventually(lambda: "labhand:running" not in project.issues[1].labels)
        os.kill(lease.holder(ada.root).pid, signal.SIGTERM)
        run.succeeds()
        return idle, acknowledged


def main():
    samples = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            samples.append(measure(Path(folder)))
    for what, seconds in zip(
        ("a shift with nothing to do", "start to acknowledgement"), zip(*samples, strict=True), strict=True
    ):
        print(f"idle lab, {what}: median {median(seconds):.2f} s, most {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
