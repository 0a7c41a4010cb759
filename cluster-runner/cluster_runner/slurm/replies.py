"""Parses what Slurm's commands print. No I/O."""

import enum
import re
from collections import Counter
from dataclasses import dataclass

from cluster_runner.job import Ending
from cluster_runner.process import Reply

# Any other state, known or not, is that of a live job.
ENDINGS: dict[str, Ending] = {
    "COMPLETED": "exited",
    "FAILED": "exited",
    "TIMEOUT": "timeout",
    "DEADLINE": "timeout",
    "CANCELLED": "cancelled",
    "OUT_OF_MEMORY": "out-of-memory",
    "NODE_FAIL": "lost",
    "PREEMPTED": "lost",
    "BOOT_FAIL": "lost",
}
NOT_NOW = re.compile(
    r"MaxSubmit|GrpSubmit|Unable to contact slurm controller \(connect failure\)|temporarily (unable|unavailable)"
    r"|standby mode|submissions disabled",
    re.IGNORECASE,
)
NO_ANSWER = re.compile(
    r"timed out|Unable to contact|Zero Bytes|Connection (refused|reset)|Broken pipe|Transport endpoint"
    r"|(connection|send|receive|shutdown) failure|Unexpected (message|missing socket)|authentication (error|credential)"
    r"|I/O error writing script",
    re.IGNORECASE,
)


class Failure(enum.Enum):
    NOT_NOW = enum.auto()  # there is no job; ask again later
    UNKNOWN = enum.auto()  # there may be a job
    REJECTED = enum.auto()


@dataclass(frozen=True)
class Row:
    job_id: str
    state: str
    machine: str
    started: float | None
    ended: float | None
    note: str  # squeue's reason, or sacct's STATUS:SIGNAL
    name: str

    @property
    def ending(self) -> Ending | None:
        return ENDINGS.get(self.state.split(" ")[0])  # "CANCELLED by 1000"


def submission(reply: Reply) -> str | Failure:
    """The `ID` or `ID;CLUSTER` that sbatch gave, or what its failure means."""
    job_ids: list[str] = re.findall(r"^\d+(?:;\S+)?$", reply.out, re.MULTILINE)
    if reply.status == 0 and len(job_ids) == 1:
        return job_ids[0]
    if reply.status <= 0 or reply.status > 128 or job_ids:
        return Failure.UNKNOWN
    if NOT_NOW.search(reply.err):
        return Failure.NOT_NOW
    return Failure.UNKNOWN if NO_ANSWER.search(reply.err) else Failure.REJECTED


def rows(text: str) -> list[Row]:
    """The rows of squeue or sacct. The user's other jobs may have any name, so it comes last."""
    found = []
    for line in text.splitlines():
        match line.split("|", 6):
            case [job_id, state, machine, started, ended, note, name] if job_id.isdecimal():
                found.append(Row(job_id, state, _text(machine), _time(started), _time(ended), _text(note), name))
    return found


def gpus(gres: str) -> Counter[str | None]:
    """How many of each type, from text such as `gpu:a100:4(S:0,1),shard:8` or `gpu:(null):2(IDX:0-1)`."""
    found: Counter[str | None] = Counter()
    for name, count in re.findall(r"(?:^|,)gpu:(?:\(null\):|([^:,(]+):)?([1-9]\d*)(?=$|[,(])", gres):
        found[name or None] += int(count)
    return found


def seconds(duration: str) -> float | None:
    if not (found := re.fullmatch(r"(?:(\d{1,9})-)?(?:(\d{1,9}):)?(\d{1,9}):(\d{1,9})", duration)):
        return None  # "infinite", "UNLIMITED", "NOT_SET"
    days, hours, minutes, rest = (int(part or 0) for part in found.groups())
    return float(((days * 24 + hours) * 60 + minutes) * 60 + rest) or None


def _text(field: str) -> str:
    return "" if field in ("None", "None assigned", "(null)", "n/a") else field


def _time(field: str) -> float | None:
    return float(field) if field.isdecimal() else None
