"""A brief beside its project and its lab, and what a campaign then starts from."""

import os
import secrets
import time
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from random import SystemRandom
from typing import Literal

from cluster_runner.site import Site
from labhand.brief import Brief, Reading
from labhand.coordinator import objections, wandb_project
from labhand.coordinator.siting import Facts, Siting
from labhand.lab import Lab, placement
from labhand.reading.problems import Problem
from labhand.record import events
from labhand.record.memory import Earlier
from labhand.record.state import Campaign
from labhand.record.succession import Parent, Period
from labhand.record.values import Origin
from labhand.rules import certification, protection, sizing
from labhand.store.project import Project
from labhand.toolshed import naming
from labhand.toolshed.catalog import Catalog

ENVIRONMENT_FILES = ("pyproject.toml", "uv.lock", "uv.toml", ".python-version")


@dataclass(frozen=True)
class Intake:
    reading: Reading
    project: Project
    origin: Origin
    lab: Lab | None  # None checks only what holds in any lab
    here: Site | None  # where jobs run if neither the brief nor the lab names a cluster
    own_files: tuple[str, ...] = ()  # the brief and its plan, where they lie in the project
    facts: Facts = field(default_factory=Facts)
    parent: Campaign | None = None  # that it continues

    @cached_property
    def brief(self) -> Brief:
        """With the resources that its runs will really get."""
        assert self.reading.brief
        return placement.fitted(self.reading, self.sites, self.lab.budget) if self.lab else self.reading.brief

    @property
    def names(self) -> tuple[str, ...]:
        """Of the clusters that the brief, or else the lab, asks for."""
        return (self.reading.brief and self.reading.brief.clusters) or (self.lab.default_clusters if self.lab else ())

    @property
    def sites(self) -> list[Site]:
        known = self.lab.clusters if self.lab else {}
        return [known[name] for name in self.names if name in known] if self.names or not self.here else [self.here]

    @cached_property
    def keeps_checkpoints(self) -> bool:
        """Agents who write a task's commands are told to."""
        name = "LABHAND_CHECKPOINT"
        return self.brief.sizes_runs or name in (self.brief.run or "") or self.project.mentions(name)

    @cached_property
    def siting(self) -> Siting:
        return Siting(self.brief, self.sites, self.facts, lambda: self.keeps_checkpoints)

    @cached_property
    def named(self) -> naming.Named:
        return naming.named(self.brief, Catalog(self.lab)) if self.lab else naming.Named()

    @property
    def paths(self) -> list[tuple[str, str]]:
        """The brief's inputs that are not the toolshed's."""
        return [(key, path) for key, path in self.brief.inputs if not self.named.covers(path)]

    def problems(self) -> list[Problem]:
        """All of them at once. A key that could not be read is not complained of twice."""
        found = list(self.reading.problems)
        if self.reading.brief:
            unread = {problem.key.partition(".")[0] for problem in found}
            found += [
                self.reading.problem(key, text) for key, text in objections.to(self) if key.split(".")[0] not in unread
            ]
        return sorted(found, key=lambda problem: problem.line or 0)

    def opened(
        self, baseline: str, title: str, plan: str, memory: tuple[Earlier, ...], parent: Parent | None = None
    ) -> events.Opened:
        brief, (home, *pool), siting = self.brief, self.sites, self.siting
        count = max(brief.repeats, sizing.shared_seeds(brief))
        seeds = SystemRandom().sample(certification.SEED_RANGE, count)
        return events.Opened(
            id=secrets.token_hex(5),
            title=brief.title or title,
            brief=brief,
            keys=self.reading.keys,
            plan=plan,
            origin=self.origin,
            baseline=baseline,
            protect=self.protect,
            environment=self.environment,
            cluster=home.name,
            pool=tuple(site.name for site in pool),
            slots=brief.slots or siting.slots,
            longest_hold=siting.longest_hold,
            margin=siting.margin,
            checkpoints=siting.in_segments,
            artifacts=self.facts.artifacts,
            supplies=self.facts.supplies,
            tracking=wandb_project.of(brief, self.origin.project, self.lab) if self.lab else None,
            seeds=tuple(seeds),
            memory=memory,
            parent=parent,
            period=Period(began=time.time(), budget=brief.budget) if brief.standing else None,
        )

    @cached_property
    def environment(self) -> Literal["uv", "conda", "image", "machine"]:
        """A pyproject.toml that only configures tools describes no environment."""
        if self.brief.env:
            return self.brief.env.kind
        if self.named.containers(self.sites):
            return "image"
        if "pyproject.toml" not in self.project.files:
            return "machine"
        try:
            return "uv" if "project" in tomllib.loads(self.project.read("pyproject.toml").decode()) else "machine"
        except ValueError:
            return "uv"  # which says what is wrong with the file

    @cached_property
    def protect(self) -> tuple[str, ...]:
        """Ours come last, so that no negated pattern of the brief's can undo them."""
        fixed = [*self.own_files, *(ENVIRONMENT_FILES if self.environment == "uv" else ())]
        fixed += [os.path.normpath(path) for path in self.brief.data + self.brief.held_out if path[0] not in "/~"]
        asked = (
            pattern.replace("./", "/", 1) if pattern.startswith("./") else pattern for pattern in self.brief.protect
        )
        return (*asked, *map(protection.exactly, fixed), *protection.ALWAYS)
