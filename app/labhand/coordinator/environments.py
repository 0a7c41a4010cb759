"""A campaign's software on one cluster, and the sandbox that its jobs get there."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from cluster_runner import environment
from cluster_runner.environment import Environment, conda_records, image, login, machine, project_setup, uv
from cluster_runner.environment.host import Host
from cluster_runner.sandbox import System
from cluster_runner.ssh import environment as remote_environment
from labhand.coordinator import supplies
from labhand.coordinator.access import Access
from labhand.record.state import Campaign
from labhand.store import packing
from labhand.store.code import Code


async def containment(access: Access) -> System | None:
    """What the cluster's sandboxes are made with. None if its jobs get none."""
    return (await access.host.facts()).system


async def for_jobs(
    campaign: Campaign, code: Code, access: Access, work: Path, secrets: Mapping[str, str] = {}
) -> Environment:
    """Always from the baseline's files. `work` is the project's lasting folder, and `secrets` are for its set-up."""
    host, brief, baseline = access.host, campaign.brief, campaign.baseline.commit
    if name := _image(campaign, access):
        of_site = (await _tools(campaign, host)).variables
        software = await image.image_environment(host, name, of_site)
    else:
        software = await _software(campaign, code, host)
        of_site = software.variables
    if not brief.setup:
        return software
    (tree,) = await asyncio.to_thread(code.trees, [baseline])
    setup = project_setup.Setup(brief.setup, f"{work} {tree}", partial(_pack, code, baseline))
    ready = await project_setup.with_setup(host, software, setup, of_site, secrets)
    if brief.network and access.site.compute_network:
        return ready
    return replace(ready, variables=ready.variables | {"HF_HUB_OFFLINE": "1"})  # or it would wait for the hub first


async def for_turns(campaign: Campaign, access: Access, of_jobs: Callable[[], Awaitable[Environment]]) -> Environment:
    """Turns run on this machine and in no image, so they may have none of the jobs' software."""
    if not (access.remote or _image(campaign, access)):
        return await of_jobs()
    if project := _project(campaign):
        return await asyncio.to_thread(environment.machine_environment, project)
    return await asyncio.to_thread(machine.tools_environment, None)


def _project(campaign: Campaign) -> Path | None:
    """The researcher's own folder, if the campaign came from one."""
    project = Path(campaign.opened.origin.project)
    return project if project.is_absolute() and project.is_dir() else None


def _image(campaign: Campaign, access: Access) -> str | None:
    if of_a_tool := supplies.image(campaign, access.site.name):
        return of_a_tool
    if asked := campaign.brief.env:
        return asked.name if asked.kind == "image" else None
    return None if campaign.opened.environment == "uv" else access.site.image


async def _software(campaign: Campaign, code: Code, host: Host) -> Environment:
    asked, baseline = campaign.brief.env, campaign.baseline.commit
    if asked and asked.name:
        here = partial(environment.conda_environment, asked.name)
        found = await login.after_modules(
            host, here, _project(campaign), remote_environment.conda_activation(asked.name)
        )
        return await conda_records.verified(host, found)
    if campaign.opened.environment != "uv":
        return await login.after_modules(
            host, partial(_this_machines, campaign, code, host.site.root), _project(campaign)
        )
    files = await asyncio.to_thread(code.files, baseline)
    inputs = {name: os.fsdecode(code.read(baseline, name)) for name in uv.INPUTS if name in files}
    has_src = any(path.startswith("src/") for path in files)
    return await uv.uv_environment(host, await _tools(campaign, host), inputs, has_src, partial(_pack, code, baseline))


async def _tools(campaign: Campaign, host: Host) -> Environment:
    return await login.after_modules(host, partial(machine.tools_environment, _project(campaign)), _project(campaign))


def _this_machines(campaign: Campaign, code: Code, root: Path) -> Environment:
    if project := _project(campaign):
        return environment.machine_environment(project)
    (folder := root / "runs" / campaign.opened.id).mkdir(parents=True, exist_ok=True)
    copy = Path(tempfile.mkdtemp(dir=folder, prefix="baseline-"))
    try:
        code.export(campaign.baseline.commit, copy)
        return environment.machine_environment(copy)
    finally:
        shutil.rmtree(copy, ignore_errors=True)


def _pack(code: Code, commit: str) -> bytes:
    return packing.archive(code, packing.difference(code, None, commit).added)
