"""A run cannot read held-out data, but it could leave a link to it for the scorer to follow."""

import os
from pathlib import Path

from cluster_runner.job import Stage
from cluster_runner.sandbox import Mount, Sandbox, System
from labhand.coordinator.attempt import Attempt
from labhand.coordinator.storage import line

# In a sandbox without the held-out data, where a link to it leads nowhere and a link to a folder above it leads out.
_REMOVE = """for link; do
    if real=$(readlink -e "$link"); then
        [ ! -f "$real" ] || continue
        case $real/ in {inside}) continue ;; esac
    fi
    rm "$link" && echo "labhand removed the link $link, which leads out of the run." || exit
done"""


def removal(attempt: Attempt, system: System | None) -> Stage | None:
    """With the machine's own programs: an image may have none. If it fails, so does the run."""
    if not (system and attempt.place.campaign.brief.held_out and "score" in attempt.commands):
        return None
    folders = attempt.tree("run"), attempt.out("run")
    data = attempt.place.inputs(attempt.inputs("run"), attempt.access)
    mounts = (*data, *(Mount(folder, writable=True) for folder in folders))
    script = _REMOVE.format(inside=" | ".join(f"{line(mount.source)}/*" for mount in mounts))
    command = line("find", *folders, "-type", "l", "-exec", "sh", "-c", script, "sh", "{}", "+")
    return Stage("run", command, Path("/"), {"PATH": os.defpath}, Sandbox(mounts, system=system))
