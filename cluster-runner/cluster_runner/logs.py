"""Reads logs of any size."""

import os
from pathlib import Path


def tail(path: Path, max_bytes: int) -> str:
    """The end of a file, or "" if there is no file."""
    try:
        with path.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - max_bytes))
            return log.read(max_bytes).decode(errors="replace")
    except FileNotFoundError:
        return ""
