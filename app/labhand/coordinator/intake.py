"""Holds a brief against its project and its lab, and fixes what a campaign starts from."""

import os
import secrets
import time
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import SystemRandom
from typing import Literal

from cluster_runner import gpus, sandbox
from cluster_runner.site import Site
from labhand.agents import harnesses
from labhand.brief import Brief, Reading
from labhand.coordinator import secrets as granted
from labhand.coordinator import wandb_project
from labhand.coordinator.siting import Facts, Objections, Siting, commands, outside_data_roots
from labhand.crews import CREWS
from labhand.lab import Lab, placement
from labhand.reading.problems import Problem
from labhand.reading.quantities import format_duration
from labhand.reading.wording import listed
from labhand.record import events
from labhand.record.memory import Earlier
from labhand.record.state import Campaign
from labhand.record.succession import Parent, Period
from labhand.record.toolshed import split
from labhand.record.values import Origin
from labhand.rules import budget, certification, protection, sizing
from labhand.search import config_file
from labhand.store.project import Project
from labhand.store.redaction import Redactor
from labhand.toolshed import naming
from labhand.toolshed.catalog import Catalog

ENVIRONMENT_FILES = ("pyproject.toml", "uv.lock", "uv.toml", ".python-version")
MOST_PROTECTED = 500  # each is a mount

_UNSEEDED = {
    "seed": "one lucky random stream could be certified. Seed from it (--seed $LABHAND_SEED), or set metric.noise to "
    "none if results never vary.",
    "timing": "a candidate that has learnt the answer by heart could be certified. Draw the input from it.",
}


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
            checks = [self._project(), self._search(), self._budget(), self._cluster(), self._secrets(), self._agents()]
            checks += [self._toolshed(), *map(self._inputs, self.sites)]
            objections = [objection for check in checks for objection in check]
            found += [self.reading.problem(key, text) for key, text in objections if key.split(".")[0] not in unread]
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
            protect=self._protect(),
            environment=self._environment(),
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

    def _environment(self) -> Literal["uv", "conda", "image", "machine"]:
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

    def _protect(self) -> tuple[str, ...]:
        """Ours come last, so that no negated pattern of the brief's can undo them."""
        fixed = [*self.own_files, *(ENVIRONMENT_FILES if self._environment() == "uv" else ())]
        fixed += [os.path.normpath(path) for path in self.brief.data + self.brief.held_out if path[0] not in "/~"]
        asked = (
            pattern.replace("./", "/", 1) if pattern.startswith("./") else pattern for pattern in self.brief.protect
        )
        return (*asked, *map(protection.exactly, fixed), *protection.ALWAYS)

    def _project(self) -> Objections:
        brief, files = self.brief, self.project.files
        if brief.uses_model and not brief.metric and not brief.prose.strip():
            yield "kind", "nothing says what to do. Describe it below the front matter."
        seeded = "LABHAND_SEED" in f"{brief.run} {brief.score}"
        noise = brief.metric.noise if brief.metric else "none"
        needs_seed = noise == "seed" or (noise == "timing" and brief.uses_model)
        if needs_seed and not (seeded or self.project.mentions("LABHAND_SEED")):
            yield "run", f"neither this command nor the project mentions LABHAND_SEED, so {_UNSEEDED[noise]}"
        for key, command in commands(brief):
            if Redactor()(command) != command:
                yield key, "this holds a secret, which the record cannot keep. Have the lab grant it, under secrets."
            if brief.resources.gpus and gpus.picks_its_own(command):
                yield key, gpus.PICKS_ITS_OWN
        if any(Redactor()(value) != value for values in brief.grid.values() for value in values):
            yield "grid", "this holds a secret, which the record cannot keep. Put it in a file, listed under data."
        if brief.env and brief.env.kind == "uv" and "pyproject.toml" not in files:
            yield "env", "uv needs a pyproject.toml at the top of the project. Add one, or use env: machine."
        for typed, pattern in zip(brief.protect, self._protect(), strict=False):
            if not pattern.startswith("!") and not protection.protected([pattern], files):
                yield "protect", f'"{typed}" matches no file of the project. Correct it, or remove it.'
        if len(protection.outermost(self._protect(), files)) > MOST_PROTECTED:
            yield "protect", f"this matches over {MOST_PROTECTED} separate files. Protect their folders instead."

    def _search(self) -> Objections:
        search = self.brief.search
        if not search or not search.file:
            return
        if search.file not in self.project.files:
            yield "search.file", f'the project has no "{search.file}", or git ignores it. Give a path from its top.'
        elif protection.protected(self._protect(), [search.file]):
            yield "search.file", f'"{search.file}" is protected, so the search may not change it. Edit protect.'
        else:
            content = self.project.read(search.file)
            for name in search.space:
                try:
                    config_file.edit(content, {name: None}, is_json=search.is_json)
                except config_file.BadConfig as error:
                    yield f"search.space.{name}", f"{search.file} cannot take this: {error}."

    def _toolshed(self) -> Objections:
        environment = self._environment()
        takes_sites_image = not self.brief.env and environment == "machine" and any(site.image for site in self.sites)
        yield from self.named.objections
        yield from self.named.clashes(self.brief, self._has)
        yield from self.named.misfits(self.brief, self.sites, takes_sites_image or environment == "image")

    def _has(self, name: str) -> bool:
        """At the project's top. A folder's files leave out what `data` names."""
        is_here = self.origin.issue is None and Path(self.origin.project, name).exists()
        return is_here or any(split(path)[0] == name for path in self.project.files)

    def _inputs(self, site: Site) -> Objections:
        remote = self.origin.issue is not None
        if site.ssh:  # the rest is asked of the cluster, when a campaign begins
            for key, path in self.paths:
                if path[0] != "/" or ".." in Path(path).parts:
                    yield key, f'"{path}" is not sent over SSH. Copy it to {site.name}, and give its full path there.'
            return
        places = {(key, path): Path(self.origin.project, Path(path).expanduser()).resolve() for key, path in self.paths}
        for (key, path), place in places.items():
            if remote and not (path[0] == "/" and any(place.is_relative_to(r.resolve()) for r in site.data_roots)):
                yield key, outside_data_roots(path, site)
            elif not place.exists():
                yield key, f'"{path}" does not exist on {site.name}.'
            elif any(private.resolve().is_relative_to(place) for private in (site.root, Path.home())):
                yield key, f"\"{path}\" holds your home folder or labhand's own files. Name the data's own folder."
            elif not remote and Path(self.origin.project).is_relative_to(place):
                yield key, f'"{path}" holds the whole project. Name the data\'s own folder.'
            elif key == "held_out" and any(k == "data" and place.is_relative_to(o) for (k, _), o in places.items()):
                yield key, f'"{path}" lies inside data, which every job can read. Move it out.'
            elif ".." in Path(path).parts:
                yield key, f'"{path}" leads out of the project. Give it as an absolute path.'

    def _budget(self) -> Objections:
        brief = self.brief
        if brief.metric and brief.budget.runs < (fewest := sizing.fewest_runs(brief.metric, bool(brief.pilot))):
            yield "budget.runs", f"a baseline, one idea and its certification take at least {fewest} runs. Raise this."
        hold = self.siting.longest_hold
        # The baseline's repeats, an idea and a certification run must each be able to reserve a whole limit.
        needed = budget.cost_of(brief.resources, hold * (2 if brief.metric else 1))
        for key in ("cpu_hours", "gpu_hours"):
            if getattr(needed, key) > getattr(brief.budget, key):
                reserves = f"a run reserves {format_duration(hold)} until it ends"
                yield (
                    f"budget.{key}",
                    f"{reserves}, so this must be over {getattr(needed, key):.3g}. Or lower resources.time.",
                )

    def _cluster(self) -> Objections:
        if not self.lab:
            return
        known = ", ".join(self.lab.clusters) or "none: pass --lab DIR, with a clusters/NAME.yaml in it"
        if unknown := [name for name in self.names if name not in self.lab.clusters]:
            yield "cluster", f'there is no cluster "{unknown[0]}". The lab has {known}.'
        elif not self.sites:
            yield "cluster", f"say which cluster to use. The lab has {known}."
        else:
            yield from self.siting.objections()

    def _secrets(self) -> Objections:
        if not self.lab:
            return
        for name in self.brief.secrets:
            try:
                granted.value(self.lab, name, self.origin.project)
            except PermissionError as error:
                yield "secrets", str(error)
            if name == wandb_project.KEY and not self.lab.wandb.entity:
                yield "secrets", "W&B needs to know whose runs these are. Add `wandb: {entity: NAME}` to lab.yaml."

    def _agents(self) -> Objections:
        if not self.lab or not self.brief.uses_model:
            return
        if not sandbox.available():
            yield "crew", "agents' turns run only in bubblewrap, which does not work here. Install it, or use a search."
        agents = [self.lab.agent_for(role) for role in CREWS[self.brief.crew].ROLES]
        if not all(agents):
            yield "crew", "this needs a model. Name one as agents.default in the lab's lab.yaml (--lab DIR)."
            return
        model, usual = self.brief.model, self.lab.agent_for("implementer")
        if model and usual and model not in (offered := (usual.model, *usual.other_models)):
            yield "model", f"the lab offers {listed(offered, 'and')}. An admin can add more, as other_models."
        agents = [agent.using(model) for agent in agents if agent]
        for problem in dict.fromkeys(filter(None, (harnesses.problem(agent) for agent in agents if agent))):
            yield "crew", problem
        if self.reading.given("budget.usd"):
            from labhand.agents import prices

            for model in {agent.model for agent in agents if agent and not prices.is_priced(agent)}:
                yield "budget.usd", f"{model} has no known price. Set budget.tokens instead, or its price in lab.yaml."
