"""A brief held against its clusters: where its runs fit, how many at once, and for how long they hold a machine."""

import asyncio
import contextlib
import math
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from cluster_runner import gpus
from cluster_runner.capacity import Stock
from cluster_runner.site import Site
from labhand.brief import Brief, Resources
from labhand.lab import placement
from labhand.record.toolshed import Supply
from labhand.record.values import Artifact

SLOTS = 4  # on Slurm, and the most by default for runs with no GPU

Objections = Iterator[tuple[str, str]]  # a key of the brief, and what is wrong with it


@dataclass(frozen=True)
class Facts:
    """What only the clusters can say. Empty until they have been asked."""

    stock: Mapping[str, list[Stock]] = field(default_factory=dict)  # of the workstations that are reached over SSH
    artifacts: tuple[Artifact, ...] = ()
    supplies: tuple[Supply, ...] = ()


def commands(brief: Brief) -> list[tuple[str, str]]:
    named = [("run", brief.run), ("score", brief.score), ("checks", "\n".join(brief.checks)), ("setup", brief.setup)]
    named += [("pilot", brief.pilot)]
    return [(key, command) for key, command in named if command]


def outside_data_roots(path: str, site: Site) -> str:
    roots = ", ".join(map(str, site.data_roots)) or "none; an operator can add data_roots to its file"
    return f'"{path}" is not in the toolshed, or under a data folder of cluster {site.name}. It has {roots}.'


@dataclass(frozen=True)
class Siting:
    brief: Brief
    sites: list[Site]
    facts: Facts
    keeps_checkpoints: Callable[[], bool]  # which reads the whole project

    def objections(self) -> Objections:
        """A pool may hold clusters that a run does not fit, as long as it fits one."""
        for site in self.sites:
            if site.kind == "slurm" and not (site.ssh or shutil.which("sbatch")):
                way_out = "Run labhand on its login node, or add `ssh: HOST` to its file."
                yield "cluster", f"{site.name} is a Slurm cluster, but sbatch is not here. {way_out}"
            for key, command in commands(self.brief):
                if because := site.refusal(command):
                    yield key, f"cluster {site.name} does not allow this command: {because}"
        asked = self.brief.resources
        yield from self._unless_one_fits(asked)
        if asked.cpu_run:
            for key, message in self._unless_one_fits(asked.without_gpus()):
                yield key.replace("resources.", "resources.cpu_run."), message

    @property
    def in_segments(self) -> bool:
        asked = self.brief.resources
        sizes = (asked, asked.without_gpus()) if self.brief.sizes_runs else (asked,)
        capped = any(placement.on(site, size).time < size.time for site in self.sites for size in sizes)
        return capped and self.keeps_checkpoints()

    @property
    def longest_hold(self) -> float:
        asked = self.brief.resources
        return max((placement.longest_hold(site, asked) for site in self.sites), default=asked.time)

    @property
    def margin(self) -> float:
        return max(site.longest_hold(0) for site in self.sites)

    @property
    def slots(self) -> int:
        return max(1, sum(self._slots(site) for site in self.sites if not any(self._unfit(site, self.brief.resources))))

    def _unless_one_fits(self, asked: Resources) -> Objections:
        found = [list(self._unfit(site, asked)) for site in self.sites]
        if all(found):
            yield from (objection for objections in found for objection in objections)

    def _unfit(self, site: Site, asked: Resources) -> Objections:
        if site.kind == "workstation":
            yield from self._too_small(site, asked)
        elif objections := list(placement.objections(placement.on(site, asked), site)):
            yield from objections
        elif not placement.fits(site, asked):
            yield "resources", f"cluster {site.name} hands out only whole nodes. Ask for all of one."
        elif placement.on(site, asked).time < asked.time and not self.keeps_checkpoints():
            in_segments = "Or have the project resume from $LABHAND_CHECKPOINT, and it runs in segments."
            yield from ((key, f"{message} {in_segments}") for key, message in placement.objections(asked, site))

    def _too_small(self, site: Site, asked: Resources) -> Objections:
        if asked.nodes > 1:
            yield "resources.nodes", f"{site.name} is one machine. Remove this, or name a Slurm cluster."
        cpus = site.cpus or max((one.cpus for one in self.facts.stock.get(site.name, ())), default=None)
        if cpus and asked.cpus > cpus:
            yield "resources.cpus", f"a run asks for {asked.cpus} CPUs, and {site.name} has {cpus}. Ask for fewer."
        if site.mem and asked.mem and asked.mem > site.mem:
            yield "resources.mem", f"a run asks for {asked.mem} MB, and {site.name} has {site.mem} MB. Ask for less."
        try:
            stock = self._stock(site) if asked.gpus else None
        except OSError as error:
            yield "resources.gpus", f"{error}. Repair the driver, or set this to 0."
            return
        if stock is not None and _most_gpus(stock, asked) < asked.gpus:
            has = ", ".join(f"{one.gpus} {one.gpu_type}" for one in stock if one.gpus)
            key = "gpu_type" if has and not _most_gpus(stock, asked) else "gpus"
            wanted = f"a run asks for {asked.gpus} {asked.gpu_type or 'GPU'}" + " of one model" * (
                asked.gpus > 1 and len(stock) > 1
            )
            has = has or "none that nvidia-smi lists"
            yield f"resources.{key}", f"{wanted}, and {site.name} has {has}. Ask for what it has, or name a cluster."

    def _slots(self, site: Site) -> int:
        asked = self.brief.resources
        if site.kind == "slurm":
            return SLOTS
        stock = self._stock(site) if asked.gpus or site.ssh else None
        cpus = max(one.cpus for one in stock) if stock else site.cpus or os.cpu_count() or 1
        by_gpus = _most_gpus(stock, asked) // asked.gpus if stock and asked.gpus else SLOTS
        by_memory = site.mem // asked.mem if site.mem and asked.mem else math.inf
        return int(max(1, min(by_gpus, by_memory, cpus // asked.cpus)))

    def _stock(self, site: Site) -> list[Stock] | None:
        """None for one that has not been asked over SSH."""
        if not site.ssh and site.name not in self._own_stock:
            self._own_stock[site.name] = asyncio.run(_ask(site))
        return (self.facts.stock if site.ssh else self._own_stock).get(site.name)

    @cached_property
    def _own_stock(self) -> dict[str, list[Stock]]:
        return {}


async def _ask(site: Site) -> list[Stock]:
    from labhand.coordinator.access import Access  # slow to import, and only GPUs need it

    async with contextlib.aclosing(Access(site, site.root)) as access:
        return await access.cluster.capacity()


def _most_gpus(stock: list[Stock], asked: Resources) -> int:
    """Of one model, since a job's GPUs are alike."""
    models = {one.gpu_type or "": one.gpus for one in stock}
    return max((models[model] for model in gpus.models_of_type(models, asked.gpu_type)), default=0)
