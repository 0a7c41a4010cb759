"""A tool that is hard to build is built by a `task` campaign, as an artifact. Only its check makes it ready."""

import itertools
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cluster_runner.environment import EnvironmentUnavailable
from cluster_runner.site import THIS_MACHINE, Site
from labhand.brief import writing
from labhand.coordinator import terminal
from labhand.lab import Lab
from labhand.local.state_folder import StateFolder
from labhand.record.state import Campaign
from labhand.store import record
from labhand.store.code import Code
from labhand.toolshed import shelf
from labhand.toolshed.entry import Stocked
from labhand.toolshed.manifests import Tool
from labhand.views.render import render

RUNS = 20  # unless the entry has a budget


def build(
    lab: Lab,
    site: Site,
    entry: Stocked,
    failure: str,
    may_reuse: bool,
    show: Callable[[Campaign], None],
    say: Callable[[str], None],
) -> Path:
    """Starts a campaign, or resumes the one that was interrupted. `failure` is why the last build was not ready."""
    folder = _unfinished(shelf.home() / "builds" / f"{entry.name}-{shelf.recipe(entry, site.name)}-{site.name}")
    last = StateFolder(folder.with_name(str(int(folder.name) - 1)) / "state")
    if may_reuse and (ended := record.load(last.record)) and ended.result and entry.name in ended.artifacts:
        return _accepted_build(ended, entry, last)  # whose check was interrupted
    brief, state = folder / "project/BRIEF.md", StateFolder(folder / "state")
    if not state.record.exists():
        shutil.rmtree(brief.parent, ignore_errors=True)
        brief.parent.mkdir(parents=True)
        for name in entry.files:
            (brief.parent / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(entry.folder / name, brief.parent / name)
        brief.write_text(_brief(entry, site, failure))
    say(f"Agents build {entry.name} on {site.name}. The campaign is kept in {state.path}.")
    campaign = terminal.run(brief, state, _with_modules(lab, site, entry), show=show, say=say)
    if not (end := campaign.conclusion):
        reason = campaign.pause.reason if campaign.pause else ""
        raise EnvironmentUnavailable(f"The campaign has paused. {reason} The same command resumes it.")
    if end.verdict != "accepted" or entry.name not in campaign.artifacts:
        reason = "It published no build." if end.verdict == "accepted" else end.reason
        raise EnvironmentUnavailable(f"The campaign did not build {entry.name}. {reason} See {state.path}.")
    return _accepted_build(campaign, entry, state)


def _accepted_build(campaign: Campaign, entry: Stocked, state: StateFolder) -> Path:
    """Only from the files that the critic read, though more may have been added since."""
    built, code, accepted = campaign.artifacts[entry.name], Code(state.code), campaign.candidates[campaign.head].commit
    run = [run for run in campaign.runs.values() if run.receipt and run.receipt.artifact == built][-1]
    if changed := sorted({*code.changed(run.spec.commit, accepted)} & {*code.files(run.spec.commit)}):
        why = f"{run.id} built {entry.name}, but {changed[0]} was changed before the critic accepted it"
        raise EnvironmentUnavailable(f"{why}. See {state.path}. `--again` starts another campaign.")
    return Path(built.path)


def _unfinished(builds: Path) -> Path:
    folders = (builds / str(number) for number in itertools.count(1))
    return next(
        one for one in folders if not ((found := record.load(StateFolder(one / "state").record)) and found.ended)
    )


def _brief(entry: Stocked, site: Site, failure: str) -> str:
    tool = entry.manifest
    assert isinstance(tool, Tool) and tool.install
    keys = {
        "kind": "task",
        "cluster": None if site.name == THIS_MACHINE else site.name,
        "env": "machine",
        "network": "true",
        "data": [*tool.install.data, *tool.needs],
        "protect": [f"/{name}" for name in entry.files],
        "budget": tool.install.budget.model_dump(mode="json", exclude_none=True) or {"runs": RUNS},
        "resources": tool.install.resources.model_dump(mode="json", exclude_defaults=True),
    }
    prose = render("roles/tool-build.md", entry=entry, tool=tool, failure=failure)
    return writing.whole({key: value for key, value in keys.items() if value}, prose)


def _with_modules(lab: Lab, site: Site, entry: Stocked) -> Lab:
    """It is built with the modules that it will run with."""
    assert isinstance(entry.manifest, Tool)
    if site.name == THIS_MACHINE:
        return lab.model_copy(update={"clusters": {}, "pool": ()})
    loaded = replace(site, modules=(*site.modules, *entry.manifest.modules_on(site.name)))
    return lab.model_copy(update={"clusters": {site.name: loaded}})
