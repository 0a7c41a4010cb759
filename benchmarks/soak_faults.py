"""What the soak does to the parts. Each outage lasts as long as its `with`."""

import contextlib
import errno
import shutil
import time
from functools import partial

import psutil
from filelock import FileLock

from benchmarks.soak_rig import testbed
from tests import toy
from tests.on_github.conftest import BOT


@contextlib.contextmanager
def daemon_stopped(name, lab):
    daemon = psutil.Process(int((lab.testbed / f"run/{name}.pid").read_text()))
    daemon.terminate()
    with contextlib.suppress(psutil.NoSuchProcess):
        toy.eventually(lambda: daemon.status() == psutil.STATUS_ZOMBIE)
    yield
    testbed("up", lab.testbed)


@contextlib.contextmanager
def ssh_cut(lab):
    lab.far.relay.down = True
    lab.far.relay.cut()
    yield
    lab.far.relay.down = False


@contextlib.contextmanager
def github_fails(methods, lab, **how):
    faults = [lab.hub.fail(method, "^/(repos|lab)/", times=10**6, actor=BOT, **how) for method in methods]
    yield
    for fault in faults:
        fault.times = 0


@contextlib.contextmanager
def disk_full(name, lab):
    """What is freed meanwhile is taken again, as a neighbour's job would."""
    with (lab.disks[name] / "filler").open("wb", buffering=0) as filler:

        def fill():
            try:
                while True:
                    filler.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

        fill()
        yield fill
    (lab.disks[name] / "filler").unlink()


WRITES, LIMITED = ("POST", "PATCH", "DELETE"), {"status": 403, "headers": {"Retry-After": "2"}}
# The groups go on at once, each with one outage at a time.
OUTAGES = [
    {f"{name} stopped": partial(daemon_stopped, name) for name in ("slurmctld", "slurmdbd")},
    {"SSH cut": ssh_cut} | {f"full disk: {name}": partial(disk_full, name) for name in ("coordinator", "near", "far")},
    {
        "GitHub 503": partial(github_fails, ("GET", *WRITES), status=503),
        "GitHub 502 after a write": partial(github_fails, WRITES, after_applying=True),
        "GitHub rate limit": partial(github_fails, ("GET", *WRITES), **LIMITED),
        "GitHub rate limit after a write": partial(github_fails, WRITES, after_applying=True, **LIMITED),
    },
]


def suffer(outage, lab, seconds):
    with outage(lab) as keep_up:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(0.1)
            if keep_up:
                keep_up()


def wipe(lab):
    shutil.rmtree(lab.disk / "state", ignore_errors=True)


def tear(lab, rng):
    """Leaves part of a line at the end of an open campaign's journal, on its cluster or in the copy. False if none."""
    roots = [*lab.roots.values(), *lab.disk.glob("state/roots/*")]
    journals = [
        (root, journal)
        for root in roots
        for journal in sorted(root.glob("campaigns/*/record/events/000000.jsonl"))
        if not (journal.parents[2] / "settled").exists() and journal.read_bytes().endswith(b"\n")
    ]
    if not journals:
        return False
    root, journal = rng.choice(journals)
    line = journal.read_bytes().splitlines()[-1]
    with contextlib.suppress(OSError), FileLock(root / "lease.lock"):  # the dead one's last parcel may be arriving
        with journal.open("ab") as file:
            file.write(line[: rng.randint(1, len(line))])
        return True
    return False
