"""A job's working folder is deleted, but a sweep's command knows nothing of labhand and writes its outputs there."""

import os

from cluster_runner.job import Stage
from cluster_runner.sandbox import Mount, Sandbox, System
from labhand.coordinator.attempt import RESULTS, Attempt
from labhand.coordinator.storage import line

FOLDER = "cwd"  # in LABHAND_OUT

_COPY = f"""\
mkdir -p "$kept" && find . \\( -name __pycache__ -o -name .venv -o -path ./{RESULTS} \\) -prune -o -type f \\
  \\( -newermt 2000-01-02 -o ! -newermt 2000-01-01 \\) -print0 | tar -cf - --null -T - | tar -xof - -C "$kept" || exit
rmdir "$kept" 2>/dev/null || true"""


def dating(attempt: Attempt) -> str:
    """Dates the project's files back, so that what is written later is told apart without trusting any clock."""
    if attempt.run.purpose != "sweep":
        return ""
    return line("TZ=UTC", "find", attempt.tree("run"), "-type", "f", "-exec", "touch", "-t", "200001011200", "{}", "+")


def keeping(attempt: Attempt, system: System | None) -> Stage | None:
    """Copies what was made or changed to the outputs, with the machine's own programs: an image may have none."""
    if attempt.run.purpose != "sweep":
        return None
    tree, out = attempt.tree("run"), attempt.out("run")
    sandbox = Sandbox((Mount(tree), Mount(out, writable=True)), system=system) if system else None
    unless_replaced = "".join(f"{line('test', '!', '-L', one)} || exit 0\n" for one in (tree, out, out.parent))
    return Stage(
        "run", unless_replaced + _COPY, tree, {"PATH": os.defpath, "TZ": "UTC", "kept": str(out / FOLDER)}, sandbox
    )
