"""Asks this machine about its GPUs. Every call blocks."""

import os
import shutil
import subprocess

from cluster_runner import gpus

TIMEOUT = 60
NO_DEVICES = 6  # an exit status


def program() -> str | None:
    return shutil.which("nvidia-smi")


def installed() -> list[gpus.Gpu]:
    """Those that labhand may use. Raises OSError if nvidia-smi is there but fails."""
    return gpus.allowed(gpus.parse(_ask(gpus.LIST_GPUS)), os.environ.get(gpus.VARIABLE))


def in_use() -> set[str]:
    """The UUIDs of the GPUs on which a process computes."""
    return set(_ask(gpus.LIST_USERS).split())


def _ask(query: tuple[str, ...]) -> str:
    if not (path := program()):
        return ""
    try:
        reply = subprocess.run([path, *query], capture_output=True, errors="replace", timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        raise OSError(f"nvidia-smi gave no answer in {TIMEOUT} s") from None
    if reply.returncode not in (0, NO_DEVICES):
        words = (reply.stdout + reply.stderr).strip().partition("\n")[0]
        raise OSError(f"nvidia-smi failed: {words}")
    return reply.stdout
