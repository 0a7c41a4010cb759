"""One coordinator at a time acts on a cluster's storage, or on a state folder."""

import asyncio
import os
import socket
import time
from pathlib import Path

import psutil
import structlog
from filelock import FileLock
from pydantic import BaseModel

from labhand.reading.problems import Fault
from labhand.store import files

TERM = 60.0  # seconds
SKEW = 10.0  # how far two machines' clocks may differ

log = structlog.get_logger()


class LeaseTaken(Fault):
    pass


class LeaseLost(Fault):
    pass


class Holder(BaseModel):
    host: str
    pid: int
    born: float  # tells the process from a later one with its number
    until: float

    @classmethod
    def of_this_process(cls) -> "Holder":
        return cls(host=socket.gethostname(), pid=os.getpid(), born=_born(os.getpid()) or 0, until=time.time() + TERM)

    @classmethod
    def read(cls, text: str | bytes) -> "Holder | None":
        try:
            return cls.model_validate_json(text)
        except ValueError:  # cut short by a power failure
            return None

    def is_active(self, now: float | None = None) -> bool:
        """A process on this machine is asked directly, so a restart need not wait for the term."""
        if self.host == socket.gethostname():
            return _born(self.pid) == self.born
        return (now or time.time()) < self.until + SKEW

    def refusal(self, place: object, now: float) -> str:
        message = f"{place} is in use by labhand's process {self.pid} on {self.host}."
        if self.host != socket.gethostname():
            message += f" If that has died, try again in {self.until + SKEW - now:.0f} s."
        return message


def holder(folder: Path) -> Holder | None:
    try:
        return Holder.read((folder / "lease.json").read_bytes())
    except FileNotFoundError:
        return None


class Lease:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = FileLock(folder / "lease.lock")
        self._mine: Holder | None = None

    @property
    def is_held(self) -> bool:
        return self._mine is not None and time.time() < self._mine.until

    def acquire(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with self._lock:
            if (other := holder(self._folder)) and other.is_active():
                raise LeaseTaken(other.refusal(self._folder, time.time()))
            self._write()

    def check(self) -> None:
        """Called before acting. After a lapse, as when a laptop slept, it goes on only if nobody took over."""
        if not self.is_held:
            self._renew()

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(TERM / 3)
            try:
                self._renew()
            except OSError as error:  # a full disk is sat out: once the lease has lapsed, `check` stops every act
                log.warning("lease cannot be renewed", folder=str(self._folder), error=str(error))

    def release(self) -> None:
        with self._lock:
            if self._mine and holder(self._folder) == self._mine:
                (self._folder / "lease.json").unlink()
        self._mine = None

    def _renew(self) -> None:
        with self._lock:
            if not self._mine or holder(self._folder) != self._mine:
                raise LeaseLost(f"Another coordinator has taken over {self._folder}, so this one stops.")
            self._write()

    def _write(self) -> None:
        mine = Holder.of_this_process()
        files.replace(self._folder / "lease.json", mine.model_dump_json())
        self._mine = mine


def _born(pid: int) -> float | None:
    """Seconds from boot to a live process's start; unlike its start time, this does not move with the clock."""
    try:
        process = psutil.Process(pid)
        alive = process.status() != psutil.STATUS_ZOMBIE
        return round(process.create_time() - psutil.boot_time(), 2) if alive else None
    except psutil.Error:
        return None
