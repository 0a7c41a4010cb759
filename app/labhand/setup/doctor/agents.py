"""The harness and the models, by one real turn for each."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cluster_runner import sandbox
from cluster_runner.sandbox import Mount, Sandbox
from labhand.agents.host import AgentHost
from labhand.agents.turn import Turn, Usage
from labhand.lab import Agent, Lab
from labhand.setup import workflow
from labhand.setup.doctor.check import Check, broken, ok, skipped
from labhand.setup.doctor.clusters import SANDBOX_FIX

MOST_REQUESTS, TURN_SECONDS = 3, 90.0


def examine(lab: Lab, here: bool) -> Iterator[Check]:
    if not lab.agents:
        yield skipped("agents", "lab.yaml names no model, so only searches run.", "Give `labhand lab init` a --model.")
    elif not here:
        yield skipped("agents", "Turns run on a cluster's login node.", "Run this there.")
    elif not sandbox.available():
        yield broken("harness", "bubblewrap does not work on this machine, so no agent can take a turn.", SANDBOX_FIX)
    else:
        yield ok("harness", "bubblewrap works on this machine.")
        for role, agent in lab.agents.items():
            if (key := workflow.key_name(agent)) and not os.environ.get(key):
                yield skipped(f"model {role}", f"{key} is not set in this shell.", "Set it, to try the model.")
            else:
                with tempfile.TemporaryDirectory(prefix="labhand-") as scratch:
                    yield asyncio.run(_try(f"model {role}", agent, Path(scratch)))


async def _try(link: str, agent: Agent, folder: Path) -> Check:
    host, requests, answered = AgentHost(), list[Usage](), asyncio.Event()

    async def ready() -> str:
        """Say that you are ready."""
        answered.set()
        return "Thank you."

    turn = Turn(
        agent=agent.model_copy(update={"turn_time": TURN_SECONDS}),
        instructions="This is a test of the connection.",
        assignment="Call the tool `ready`, and do nothing else.",
        checkout=folder,
        sandbox=Sandbox((Mount(folder),)),
        variables={"PATH": "/usr/bin:/bin"},
        can_edit=False,
        tools=[ready],
        may_spend=lambda: len(requests) < MOST_REQUESTS,
        on_usage=requests.append,
        is_over=answered.is_set,
    )
    try:
        result = await host.take_turn(turn)
    finally:
        await host.close()
    if answered.is_set():
        return ok(link, f"{agent.model} called a tool through the {agent.harness} harness.")
    if result.ending in ("ended", "out-of-budget"):
        return broken(link, f"{agent.model} answered, but called no tool.", "Turn on its server's tool calling.")
    return broken(link, result.detail or f"The turn ended as {result.ending}.", "Check this agent in lab.yaml.")
