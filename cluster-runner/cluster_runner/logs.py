"""Reads logs of any size."""

from pathlib import Path

from cluster_runner import digest


def tail(path: Path, max_bytes: int) -> str:
    """The end of a regular file. Anything else, a link too, counts as empty."""
    return digest.ends(path, 0, max_bytes)[2].decode(errors="replace")
