"""What a cluster is asked to run, and what it answers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cluster_runner.sandbox import Sandbox

Ending = Literal["exited", "timeout", "cancelled", "out-of-memory", "lost", "rejected"]
GPU_USE = "gpu-use"  # in a job's folder: lines of a time and each GPU's load in percent, while its first stage runs


@dataclass(frozen=True)
class Resources:
    """CPUs, GPUs and memory are for each node."""

    cpus: int
    gpus: int
    gpu_type: str | None
    mem_mb: int | None
    seconds: float  # for all stages together
    nodes: int = 1
    ranks: int = 1  # copies of a parallel stage, on all nodes together


@dataclass(frozen=True)
class Stage:
    name: str
    command: str  # run by `bash -c`, or by `sh -c` where there is no bash
    cwd: Path
    variables: Mapping[str, str]  # the whole environment; a job with GPUs also gets CUDA_VISIBLE_DEVICES
    sandbox: Sandbox | None
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # variables for no command line or log
    parallel: bool = False  # started once for each rank
    afterwards: "Stage | None" = None  # runs once when this has exited, with any status, as a part of it

    def __post_init__(self) -> None:
        for name in self.secrets:
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValueError(f"{name!r} cannot name a secret: use letters, digits and '_', with no digit first.")


@dataclass(frozen=True)
class Job:
    """Stages that run in order until one fails."""

    name: str  # never used twice
    folder: Path  # exists, and is in no sandbox: holds the script, the claim, the outcome and the logs
    stages: tuple[Stage, ...]
    resources: Resources
    partition: str | None = None  # None: the site's usual one for a job with, or without, GPUs
    prepare: str = ""  # shell lines that run once, after the claim and before the first stage, in no sandbox
    warning: float = 0  # seconds before the limit at which the first stage is warned; 0 for never

    def __post_init__(self) -> None:
        # Names become file names, and fields of Slurm's output, which escapes nothing.
        for name in (self.name, *(stage.name for stage in self.stages)):
            if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}", name):
                raise ValueError(f"{name!r} cannot name a job or a stage: use letters, digits, '.', '_' and '-'.")


@dataclass(frozen=True)
class Progress:
    running: bool
    machine: str
    reason: str  # why it pends


@dataclass(frozen=True)
class StageResult:
    name: str
    exit_status: int | None  # 128 + N after signal N; None when the job was ended under it
    seconds: float


@dataclass(frozen=True)
class Hardware:
    """Models, as the machine names them. Empty where there is none, or it is not known."""

    cpu: str = ""
    gpu: str = ""


@dataclass(frozen=True)
class Outcome:
    ending: Ending  # "lost" is a fault of the machine; a payload's own crash is "exited"
    stages: tuple[StageResult, ...]  # those that started
    machine: str
    started: float | None  # seconds since the epoch
    ended: float | None
    held_seconds: float | None  # None when unknown
    detail: str
    hardware: Hardware = Hardware()
    warned: bool = False  # of its limit, before it ended
    job: str = ""  # its id, if it started


def log_path(folder: Path, stage_name: str) -> Path:
    """Where a stage's standard output and standard error go."""
    return folder / f"{stage_name}.log"
