"""From a run's admission to sbatch's answer over SSH, with one file changed in a tree of 5,000. Needs the testbed."""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.handover import describe
from labhand.store import journal, record
from tests import toy
from tests.over_ssh.rig import Far

FILES = 5000


def main() -> None:
    if not (testbed := os.environ.get("LABHAND_TESTBED")):
        print("ssh: skipped, as LABHAND_TESTBED is not set")
        return
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        far = Far(testbed, top)
        try:
            tree = {f"code/{n // 100}/{n}.py": f"# {os.urandom(1000).hex()}\n" for n in range(FILES)}
            brief = toy.brief(toy.SEARCH, slots="1", resources="{time: 1m, mem: 300MB}")
            toy.write(top / "project", tree | toy.files() | {"BRIEF.md": brief})
            toy.write(top / "lab", {"clusters/far.yaml": far.cluster_file()})
            command = [toy.LABHAND, "run", top / "project", "--state", top / "state", "--lab", top / "lab"]
            subprocess.run(far.hidden(*command), check=True, capture_output=True)
        finally:
            far.close()
        entries = journal.read(top / "state/record" / record.EVENTS)
    admitted, submitted = (
        {entry.event.run: entry.at for entry in entries if entry.event.type == kind}
        for kind in ("run-admitted", "run-submitted")
    )
    first, *later = (submitted[run] - at for run, at in admitted.items())
    print(f"SSH, admission to sbatch's answer, connecting and sending all {FILES:,} files: {first:.3f} s")
    print(f"SSH, the same with at most one file changed: {describe(later)}")


if __name__ == "__main__":
    main()
