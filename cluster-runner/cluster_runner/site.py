"""A place where jobs run."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cluster_runner.partitions import Offer, Partition, Request

THIS_MACHINE = "this machine"  # the site of a campaign that names no cluster
KILL_GRACE = 3  # seconds from the job script's SIGTERM to its SIGKILL
SLURM_KILL_MARGIN = 60  # Slurm checks time limits every 30 s, and by default waits 30 s more before SIGKILL


@dataclass(frozen=True)
class Refusal:
    command: str  # a regular expression, looked for in each line
    because: str


@dataclass(frozen=True)
class Site:
    name: str
    kind: Literal["slurm", "workstation"]
    root: Path
    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    poll_interval: float = 10.0
    data_roots: tuple[Path, ...] = ()
    cpu_partition: str | None = None
    partitions: tuple[Partition, ...] = ()  # where none is described, only Slurm judges a request
    sbatch_options: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    env_hook: str = ""
    notes: str = ""
    ssh: str | None = None  # the host whose paths these are; None for this machine
    slurm_cluster: str | None = None  # sbatch's --clusters, where one login node serves several
    mpi: str | None = None  # srun's --mpi
    warning: float = 120.0  # seconds before its limit at which a job is warned
    cpus: int | None = None  # the most of a workstation's that jobs hold together; None for all
    mem: int | None = None  # likewise, in megabytes
    image: str | None = None  # the container for a brief that names no environment
    sandbox: Literal["auto", "bubblewrap", "apptainer", "none"] = "auto"  # "none" lets agents' code run uncontained
    compute_network: bool = True  # whether compute nodes reach the internet
    refuse: tuple[Refusal, ...] = ()

    def refusal(self, command: str) -> str | None:
        """Why the site does not allow this command, if it does not."""
        joined = command.replace("\\\n", "")  # as the shell joins continued lines
        return next((rule.because for rule in self.refuse if re.search(rule.command, joined, re.MULTILINE)), None)

    def usual_partition(self, gpus: int) -> str | None:
        return self.partition if gpus else self.cpu_partition or self.partition

    def partition_for(self, request: Request) -> str | None:
        """Where such a run goes. None leaves it to the scheduler."""
        offer = self.offer_for(request)
        return offer.partition.name if offer else self.usual_partition(request.gpus)

    def offer_for(self, request: Request) -> Offer | None:
        return next((offer for offer in self.offers(request) if not offer.exceeded_by(request)), None)

    def offers(self, request: Request) -> list[Offer]:
        """The nodes of the right sort, whatever their size. The usual partition's come first."""
        usual, wanted = self.usual_partition(request.gpus), (request.gpu_type or "").lower()
        ordered = sorted(self.partitions, key=lambda partition: partition.name != usual)
        if not request.gpus:
            return [Offer(partition, None) for partition in ordered if partition.name == usual or not partition.gpus]
        return [Offer(one, gpu) for one in ordered for gpu in one.gpus if wanted in ("", (gpu.name or "").lower())]

    def longest_hold(self, seconds: float) -> float:
        """The most seconds that a job with this time limit can hold its resources."""
        if self.kind == "slurm":
            return 60.0 * whole_minutes(seconds) + SLURM_KILL_MARGIN
        return seconds + KILL_GRACE


def whole_minutes(seconds: float) -> int:
    """A time limit as Slurm keeps it. Never 0, which would mean no limit."""
    return max(1, math.ceil(seconds / 60))
