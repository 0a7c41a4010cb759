"""Why a brief that reads well still cannot run, with this project and in this lab."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cluster_runner import gpus, sandbox
from cluster_runner.site import Site
from labhand.agents import harnesses
from labhand.coordinator import secrets as granted
from labhand.coordinator import wandb_project
from labhand.coordinator.siting import Objections, commands, outside_data_roots
from labhand.crews import CREWS
from labhand.reading.quantities import format_duration
from labhand.reading.wording import listed
from labhand.record.toolshed import split
from labhand.rules import budget, protection, sizing
from labhand.search import config_file
from labhand.store.redaction import Redactor

if TYPE_CHECKING:
    from labhand.coordinator.intake import Intake

MOST_PROTECTED = 500  # each is a mount

_UNSEEDED = {
    "seed": "one lucky random stream could be certified. Seed from it (--seed $LABHAND_SEED), or set metric.noise to "
    "none if results never vary.",
    "timing": "a candidate that has learnt the answer by heart could be certified. Draw the input from it.",
}


def to(intake: "Intake") -> Objections:
    for check in (_project, _search, _budget, _cluster, _secrets, _agents, _toolshed):
        yield from check(intake)
    for site in intake.sites:
        yield from _inputs(intake, site)


def _project(intake: "Intake") -> Objections:
    brief, files = intake.brief, intake.project.files
    if brief.uses_model and not brief.metric and not brief.prose.strip():
        yield "kind", "nothing says what to do. Describe it below the front matter."
    seeded = "LABHAND_SEED" in f"{brief.run} {brief.score}"
    noise = brief.metric.noise if brief.metric else "none"
    needs_seed = noise == "seed" or (noise == "timing" and brief.uses_model)
    if needs_seed and not (seeded or intake.project.mentions("LABHAND_SEED")):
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
    for typed, pattern in zip(brief.protect, intake.protect, strict=False):
        if not pattern.startswith("!") and not protection.protected([pattern], files):
            yield "protect", f'"{typed}" matches no file of the project. Correct it, or remove it.'
    if len(protection.outermost(intake.protect, files)) > MOST_PROTECTED:
        yield "protect", f"this matches over {MOST_PROTECTED} separate files. Protect their folders instead."


def _search(intake: "Intake") -> Objections:
    search = intake.brief.search
    if not search or not search.file:
        return
    if search.file not in intake.project.files:
        yield "search.file", f'the project has no "{search.file}", or git ignores it. Give a path from its top.'
    elif protection.protected(intake.protect, [search.file]):
        yield "search.file", f'"{search.file}" is protected, so the search may not change it. Edit protect.'
    else:
        content = intake.project.read(search.file)
        for name in search.space:
            try:
                config_file.edit(content, {name: None}, is_json=search.is_json)
            except config_file.BadConfig as error:
                yield f"search.space.{name}", f"{search.file} cannot take this: {error}."


def _toolshed(intake: "Intake") -> Objections:
    environment = intake.environment
    takes_sites_image = not intake.brief.env and environment == "machine" and any(site.image for site in intake.sites)
    yield from intake.named.objections
    yield from intake.named.clashes(intake.brief, partial(_has, intake))
    yield from intake.named.misfits(intake.brief, intake.sites, takes_sites_image or environment == "image")


def _has(intake: "Intake", name: str) -> bool:
    """At the project's top. A folder's files leave out what `data` names."""
    is_here = intake.origin.issue is None and Path(intake.origin.project, name).exists()
    return is_here or any(split(path)[0] == name for path in intake.project.files)


def _inputs(intake: "Intake", site: Site) -> Objections:
    remote = intake.origin.issue is not None
    if site.ssh:  # the rest is asked of the cluster, when a campaign begins
        for key, path in intake.paths:
            if path[0] != "/" or ".." in Path(path).parts:
                yield key, f'"{path}" is not sent over SSH. Copy it to {site.name}, and give its full path there.'
        return
    places = {(key, path): Path(intake.origin.project, Path(path).expanduser()).resolve() for key, path in intake.paths}
    for (key, path), place in places.items():
        if remote and not (path[0] == "/" and any(place.is_relative_to(r.resolve()) for r in site.data_roots)):
            yield key, outside_data_roots(path, site)
        elif not place.exists():
            yield key, f'"{path}" does not exist on {site.name}.'
        elif any(private.resolve().is_relative_to(place) for private in (site.root, Path.home())):
            yield key, f"\"{path}\" holds your home folder or labhand's own files. Name the data's own folder."
        elif not remote and Path(intake.origin.project).is_relative_to(place):
            yield key, f'"{path}" holds the whole project. Name the data\'s own folder.'
        elif key == "held_out" and any(k == "data" and place.is_relative_to(o) for (k, _), o in places.items()):
            yield key, f'"{path}" lies inside data, which every job can read. Move it out.'
        elif ".." in Path(path).parts:
            yield key, f'"{path}" leads out of the project. Give it as an absolute path.'


def _budget(intake: "Intake") -> Objections:
    brief = intake.brief
    if brief.metric and brief.budget.runs < (fewest := sizing.fewest_runs(brief.metric, bool(brief.pilot))):
        yield "budget.runs", f"a baseline, one idea and its certification take at least {fewest} runs. Raise this."
    hold = intake.siting.longest_hold
    # The baseline's repeats, an idea and a certification run must each be able to reserve a whole limit.
    needed = budget.cost_of(brief.resources, hold * (2 if brief.metric else 1))
    for key in ("cpu_hours", "gpu_hours"):
        if getattr(needed, key) > getattr(brief.budget, key):
            reserves = f"a run reserves {format_duration(hold)} until it ends"
            yield (
                f"budget.{key}",
                f"{reserves}, so this must be over {getattr(needed, key):.3g}. Or lower resources.time.",
            )


def _cluster(intake: "Intake") -> Objections:
    if not intake.lab:
        return
    known = ", ".join(intake.lab.clusters) or "none: pass --lab DIR, with a clusters/NAME.yaml in it"
    if unknown := [name for name in intake.names if name not in intake.lab.clusters]:
        yield "cluster", f'there is no cluster "{unknown[0]}". The lab has {known}.'
    elif not intake.sites:
        yield "cluster", f"say which cluster to use. The lab has {known}."
    else:
        yield from intake.siting.objections()


def _secrets(intake: "Intake") -> Objections:
    if not intake.lab:
        return
    for name in intake.brief.secrets:
        try:
            granted.value(intake.lab, name, intake.origin.project)
        except PermissionError as error:
            yield "secrets", str(error)
        if name == wandb_project.KEY and not intake.lab.wandb.entity:
            yield "secrets", "W&B needs to know whose runs these are. Add `wandb: {entity: NAME}` to lab.yaml."


def _agents(intake: "Intake") -> Objections:
    if not intake.lab or not intake.brief.uses_model:
        return
    if not sandbox.available():
        yield "crew", "agents' turns run only in bubblewrap, which does not work here. Install it, or use a search."
    agents = [intake.lab.agent_for(role) for role in CREWS[intake.brief.crew].ROLES]
    if not all(agents):
        yield "crew", "this needs a model. Name one as agents.default in the lab's lab.yaml (--lab DIR)."
        return
    model, usual = intake.brief.model, intake.lab.agent_for("implementer")
    if model and usual and model not in (offered := (usual.model, *usual.other_models)):
        yield "model", f"the lab offers {listed(offered, 'and')}. An admin can add more, as other_models."
    agents = [agent.using(model) for agent in agents if agent]
    for problem in dict.fromkeys(filter(None, (harnesses.problem(agent) for agent in agents if agent))):
        yield "crew", problem
    if intake.reading.given("budget.usd"):
        from labhand.agents import prices

        for model in {agent.model for agent in agents if agent and not prices.is_priced(agent)}:
            yield "budget.usd", f"{model} has no known price. Set budget.tokens instead, or its price in lab.yaml."
