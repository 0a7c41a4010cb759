"""Whether a sweep's cost per run stays flat, by the record's own timestamps. Each job does next to nothing."""

import json
import resource
import subprocess
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from labhand.record.layout import EVENTS
from labhand.store import journal
from tests import toy

SLOTS, PART = 2, 100


def measure(folder, runs):
    project = toy.write(folder / "project", {"job.sh": 'echo "{\\"n\\": $1}" >results.json\n'})
    flags = ["--state", folder / "state", "--slots", str(SLOTS), "--grid", f"n={','.join(map(str, range(runs)))}"]
    started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [toy.LABHAND, "run", "--json", *flags, "--", "sh", "job.sh", "{n}"]
    status = json.loads(subprocess.run(command, cwd=project, check=True, capture_output=True).stdout)
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert [row["metrics"]["n"] for row in status["table"]] == list(range(runs))

    entries = journal.read(folder / "state/record" / EVENTS)
    ends = [entries[0].at, *(entry.at for entry in entries if entry.event.type == "run-ended")]
    most = max(accumulate({"run-admitted": 1, "run-ended": -1}.get(entry.event.type, 0) for entry in entries))
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    first, last = (1000 * span / PART for span in (ends[PART] - ends[0], ends[-1] - ends[-1 - PART]))
    print(
        f"A sweep of {runs} runs: {seconds:.1f} s, at most {most} at once, {1000 * cpu / runs:.0f} ms of CPU a run; "
        f"{first:.0f} ms a run over the first {PART}, and {last:.0f} ms over the last"
    )


def main():
    for runs in (200, 1000):
        with tempfile.TemporaryDirectory(prefix="labhand-benchmark-") as folder:
            measure(Path(folder), runs)


if __name__ == "__main__":
    main()
