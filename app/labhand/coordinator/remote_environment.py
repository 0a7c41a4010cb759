"""A campaign's environment on a cluster that is reached over SSH."""

import asyncio
import os

from cluster_runner.environment import Environment
from cluster_runner.environment.uv import INPUTS
from cluster_runner.ssh import environment, uv
from cluster_runner.ssh.remote import Remote
from labhand.record.state import Campaign
from labhand.store import packing
from labhand.store.code import Code


async def of(campaign: Campaign, code: Code, remote: Remote) -> Environment:
    asked, baseline, activation = campaign.brief.env, campaign.baseline.commit, ""
    if asked and asked.name:
        activation = environment.conda_activation(asked.name)
    elif campaign.opened.environment == "uv":
        files = await asyncio.to_thread(code.files, baseline)
        inputs = {name: os.fsdecode(code.read(baseline, name)) for name in INPUTS if name in files}
        has_src = any(path.startswith("src/") for path in files)
        activation = await uv.activation(
            remote, inputs, has_src, lambda: packing.archive(code, packing.difference(code, None, baseline).added)
        )
    return await environment.find(remote, activation)
