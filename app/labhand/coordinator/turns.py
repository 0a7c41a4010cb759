"""The effect that gives a role its turn: a checkout, a sandbox, an assignment and tools."""

import asyncio
import dataclasses
import json
import math
import shutil
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

from cluster_runner.sandbox import Mount, Sandbox
from labhand.agents import assignments, tools
from labhand.agents import turn as harness
from labhand.agents.tools.toolshed import ToolshedTools
from labhand.coordinator import environments, jobs, receipts, staging
from labhand.coordinator.attempt import Attempt
from labhand.coordinator.lookout import Lookout
from labhand.coordinator.shed_door import ShedDoor
from labhand.coordinator.workplace import Workplace
from labhand.record import events
from labhand.record.state import Turn
from labhand.rules import budget

MOUNTED_RUNS = 50
TAGGED_CANDIDATES = 200
OVER_SSH = (
    "Your shell is not on the cluster: only runs have its software, and list_data and read_data show the data. "
    "A run's log and outputs arrive when it has ended, and very large outputs stay on the cluster."
)


class Turns:
    def __init__(self, place: Workplace) -> None:
        self._place, self._lookout = place, Lookout(place)
        self._playing: dict[str, asyncio.Task[harness.TurnResult]] = {}
        for turn in place.campaign.open_turns:  # a conversation does not survive its coordinator; its acts do
            place.emit(events.TurnEnded(turn=turn.id, ending="interrupted"))
        if not (place.own_code or place.campaign.closed or place.campaign.conclusion):
            place.agents.warm_up()

    def intents(self) -> Iterator[tuple[str, Callable[[], Awaitable[None]]]]:
        campaign = self._place.campaign
        for turn in campaign.open_turns:
            yield f"give the {turn.role} turn {turn.id}", partial(self._give, turn)
            is_moot = (campaign.conclusion or campaign.closed) and turn.role not in ("reporter", "drafter")
            if is_moot and turn.id in self._playing:
                yield f"interrupt turn {turn.id}", partial(self._interrupt, turn)

    async def _give(self, turn: Turn) -> None:
        place, folder = self._place, self._place.home.here(self._place.folder_on(self._place.home)) / "turns" / turn.id
        if turn.ended is not None:
            return
        playing = self._playing[turn.id] = asyncio.create_task(self._play(turn, folder))
        try:
            await asyncio.wait([playing])
        finally:
            playing.cancel()
            await asyncio.wait([self._playing.pop(turn.id)])
        if playing.cancelled():
            place.emit(events.TurnEnded(turn=turn.id, ending="interrupted"))
        elif error := playing.exception():
            place.emit(events.TurnEnded(turn=turn.id, ending="failed", detail=f"{type(error).__name__}: {error}"))
        else:
            place.emit(events.TurnEnded(turn=turn.id, ending=playing.result().ending, detail=playing.result().detail))
        asyncio.get_running_loop().run_in_executor(None, partial(shutil.rmtree, folder, ignore_errors=True))

    async def _interrupt(self, turn: Turn) -> None:
        if playing := self._playing.get(turn.id):
            playing.cancel()

    async def _play(self, turn: Turn, folder: Path) -> harness.TurnResult:
        place, campaign = self._place, self._place.campaign
        if not (agent := place.lab.agent_for(turn.role)):
            return harness.TurnResult("needs-person", "lab.yaml names no agent for it. Add agents.default.", [])
        checkout, home = folder / "checkout", folder / "home"
        environment = await environments.for_turns(campaign, place.home, partial(place.environment, place.home))
        recent = [campaign.baseline, *list(campaign.candidates.values())[-TAGGED_CANDIDATES:]]
        tags = {candidate.id: candidate.commit for candidate in recent}
        await asyncio.to_thread(place.code.checkout, campaign.candidates[turn.candidate].commit, checkout, tags)
        home.mkdir(exist_ok=True)

        inputs = () if place.home.remote else campaign.brief.data
        can_edit, data = turn.role == "implementer", place.inputs(inputs, place.home)
        mounts = [*environment.mounts, *data, Mount(place.code.path / "objects"), *self._run_outputs()]
        mounts += [Mount(home, writable=True), Mount(checkout, writable=can_edit)]
        staging.link_inputs(checkout, inputs, data)
        sites = [place.clusters[name].site for name in campaign.opened.clusters]
        bench = tools.Bench(
            place.record,
            place.code,
            place.emit,
            turn,
            checkout,
            read_digest=partial(receipts.digest, place),
            sites=sites,
            lookout=self._lookout,
            outputs_of=lambda run: Attempt.of(place, run).out("run"),
        )
        shed = await asyncio.to_thread(ShedDoor, place.lab, campaign.opened.origin, turn.role)
        toolbox, now = tools.for_turn(bench), place.record.clock()
        longest = min(
            agent.turn_time, place.until - now, max(campaign.deadline - now, 1) if turn.role == "reporter" else math.inf
        )
        notes = [OVER_SSH] if place.home.remote else []
        notes += [f"{site.name}: {site.notes}" if site.notes and sites[1:] else site.notes for site in sites]
        instructions, assignment = await assignments.write(campaign, turn, place.code, "\n\n".join(filter(None, notes)))
        result = await place.agents.take_turn(
            harness.Turn(
                agent=agent.using(campaign.brief.model).model_copy(update={"turn_time": longest}),
                cpus=place.lab.turns.cpus,
                mem_mb=place.lab.turns.mem,
                instructions=instructions,
                assignment=assignment,
                checkout=checkout,
                sandbox=Sandbox(tuple(mounts)),
                variables=jobs.shell_variables(environment, home, home, campaign.brief.resources.cpus),
                can_edit=can_edit,
                tools=[*toolbox.offered(), *ToolshedTools(place.record, place.emit, turn, shed).offered()],
                may_spend=partial(budget.may_spend, campaign, turn.role),
                on_usage=lambda usage: place.emit(events.ModelUsed(turn=turn.id, **dataclasses.asdict(usage))),
                is_over=lambda: toolbox.over,
            )
        )
        await toolbox.put_away()
        if place.keeps_transcripts:
            told = {"instructions": instructions, "assignment": assignment, "transcript": result.transcript}
            place.record.write(f"turns/{turn.id}.json", json.dumps(told, indent=1))
        return result

    def _run_outputs(self) -> Iterator[Mount]:
        for run in list(self._place.campaign.runs.values())[-MOUNTED_RUNS:]:
            out = Attempt.of(self._place, run).here.out("run")
            if run.receipt and out.is_dir():
                yield Mount(out, Path("/runs", run.id))
