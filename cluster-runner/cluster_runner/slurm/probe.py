"""Asks a login node what its cluster has, with commands that change nothing."""

import getpass
import re
from dataclasses import dataclass

from cluster_runner.partitions import GpuType, Partition
from cluster_runner.slurm import commands

SINFO = ("sinfo", "--noheader", "--exact", "--format=%P|%a|%l|%c|%m|%G")


@dataclass(frozen=True)
class Survey:
    partitions: tuple[Partition, ...]  # the cluster's default first
    accounts: tuple[str, ...]  # the user's; none where there is no accounting
    qos: tuple[str, ...]


async def survey() -> Survey:
    """Raises ConnectionError if Slurm does not answer."""
    nodes = await commands.run(SINFO)
    if nodes.status:
        raise ConnectionError(nodes.err.strip().rpartition("\n")[2])
    mine = await commands.run(["sacctmgr", "-nP", "show", "assoc", f"user={getpass.getuser()}", "format=Account,QOS"])
    rows = [line.split("|") for line in mine.out.splitlines() if line.count("|") == 1]
    qos = {name for _, names in rows for name in names.split(",") if name}
    return Survey(partitions(nodes.out), tuple(sorted({account for account, _ in rows})), tuple(sorted(qos)))


def partitions(sinfo: str) -> tuple[Partition, ...]:
    """Those that are up. sinfo prints a line for each kind of node in each partition."""
    found: dict[str, Partition] = {}
    for line in sinfo.splitlines():
        if not (row := re.fullmatch(r"([^|]+)\|up\|([^|]*)\|(\d+)\+?\|(\d+)\+?\|(.*)", line.strip())):
            continue
        name, cpus, mem = row[1], int(row[3]), int(row[4])
        before = found.get(name, Partition(name))
        found[name] = Partition(
            name.removesuffix("*"),
            _seconds(row[2]),
            max(cpus, before.cpus or 0),
            max(mem, before.mem or 0),
            _fullest([*before.gpus, *_gpus(row[5], cpus, mem)]),
        )
    return tuple(found[name] for name in sorted(found, key=lambda name: not name.endswith("*")))


def _gpus(gres: str, cpus: int, mem: int) -> list[GpuType]:
    """From text such as `gpu:a100:4(S:0,1),shard:8`."""
    pairs = re.findall(r"(?:^|,)gpu:(?:([^:,(]+):)?([1-9]\d*)(?=$|[,(])", gres)
    total = sum(int(count) for _, count in pairs)
    return [GpuType(name or None, int(count), max(1, cpus // total), max(1, mem // total)) for name, count in pairs]


def _fullest(gpus: list[GpuType]) -> tuple[GpuType, ...]:
    """Of each type, the node with the most; among those the smallest, so that a share fits on all of them."""
    ranked = sorted(gpus, key=lambda gpu: (gpu.per_node, -(gpu.cpus or 0), -(gpu.mem or 0)))
    best = {gpu.name: gpu for gpu in ranked}
    return tuple(best[name] for name in dict.fromkeys(gpu.name for gpu in gpus))


def _seconds(limit: str) -> float | None:
    if not (found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", limit)):
        return None  # "infinite"
    days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return float(((days * 24 + hours) * 60 + minutes) * 60 + seconds) or None
