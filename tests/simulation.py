"""Drives the product's own rules and fold on a virtual clock, in a world of simulated runs, trials and turns."""

import functools
import heapq
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from cluster_runner.site import Site
from labhand import kinds
from labhand.brief import parse
from labhand.record import events, fold
from labhand.record.ideas import IdeaSuggested, QueueRanked
from labhand.record.succession import Period
from labhand.record.tuning import SpaceExhausted, TuningRequested
from labhand.record.values import BASELINE, Account, Origin, Receipt
from labhand.rules import budget, certification, early_stops, pilots, pruning, riding, runs, sizing, tuning
from tests import toy

SEARCH, SOLO, TASK = toy.SEARCH, toy.OPTIMIZE, toy.TASK
TEAM, ISLANDS = SOLO | {"crew": "team"}, SOLO | {"directions": "[one way, another]"}
PAIR_NOISE = 2**0.5  # of a world's default noise
TURN_TOKENS = 1000
LONGEST_IDLE = 10  # seconds with nothing under way; longer than any back-off


def eager(simulation, turn):
    """An implementer with a new idea in every turn. Given a task, it runs one job and then hands in its work."""
    campaign = simulation.campaign
    if campaign.brief.metric:
        if (
            not simulation.request(pilots.first_run(campaign, simulation.propose(turn.candidate), turn.id))
            and not turn.idea
        ):
            simulation.emit(events.WorkFinished(turn=turn.id, summary="No run is left."))
    elif not campaign.open_runs:
        output = simulation.propose()
        job = runs.request(campaign, output, "task", runs.spec(campaign, output, 1, command="make"), turn.id)
        if len(campaign.turns) > 1 or not simulation.request(job):
            simulation.emit(
                events.WorkFinished(turn=turn.id, summary="Done.", candidate=output.id, account=Account(answer="Done."))
            )


def only(ideas):
    """An implementer who tries that many, one at a time, and finishes."""

    def implementer(simulation, turn):
        if simulation.campaign.undecided:
            return
        if len(simulation.campaign.candidates) > ideas:
            simulation.emit(events.WorkFinished(turn=turn.id, summary="No more."))
        else:
            eager(simulation, turn)

    return implementer


def tuner(simulation, turn):
    """An implementer who hands a search to Optuna whenever the `tune` tool would allow it."""
    campaign = simulation.campaign
    if (
        not campaign.brief.metric
        or campaign.tuning
        or budget.shortage(campaign, simulation.now, tuning.reserve(campaign))
    ):
        return eager(simulation, turn)
    start, search = campaign.candidates[turn.candidate], _brief(toy.brief(SEARCH)).search
    origin = {"candidate": start.id, "commit": start.commit, "parent": start.id}
    return simulation.emit(TuningRequested(turn=turn.id, search=search, trials=7, seed=campaign.seq, **origin))


def suggesting(simulation, turn, count=3):
    for _ in range(count):
        name = f"i{len(simulation.campaign.ideas) + 1}"
        simulation.emit(IdeaSuggested(idea=name, turn=turn.id, title=name, rationale="It may work."))


def ranking(simulation, turn):
    simulation.emit(
        QueueRanked(turn=turn.id, order=[one.id for one in reversed(simulation.campaign.teams[turn.island].queue)])
    )


def accepting(simulation, turn, standing="accepted"):
    simulation.emit(events.CandidateJudged(candidate=turn.candidate, standing=standing, reason="Read.", turn=turn.id))


def rejecting(simulation, turn):
    accepting(simulation, turn, "dropped")


@dataclass(frozen=True)
class World:
    """Ideas are numbered from 1, and 0 is the baseline. A role is a function that acts, and may return an ending."""

    loss: Callable = lambda idea, seed, rng: rng.gauss(0, 1)
    joint: Callable | None = None  # the loss of a set of ideas together, in place of the last one's
    glimpse: Callable | None = None  # (ideas, the run's own idea, seed, rng): the loss a quarter of the way in
    pilot: Callable | None = None  # as `joint`, for a pilot, which takes a tenth of the time
    merges: Callable = lambda idea, others: False
    accuracy: Callable = lambda idea: 0.95
    seconds: Callable = lambda idea, rng: 10
    wait: Callable = lambda run, rng: 0  # from admission to start
    status: Callable = lambda run, rng: "complete"
    ideas: int | None = None  # in the search's space
    implementer: Callable = eager
    analyst: Callable = suggesting
    lead: Callable = ranking
    critic: Callable = accepting
    reporter: Callable = lambda simulation, turn: None
    director: Callable = lambda simulation, turn: None
    turn_seconds: float = 5
    outside: tuple = ()  # (time, event), from people
    site: str = "workstation"


def number(candidate):
    return 0 if candidate == BASELINE else int(candidate[1:])


def gaining(gain, noise=lambda rng: rng.gauss(0, 1)):
    """A world's loss, from each idea's true gain."""
    return lambda idea, seed, rng: noise(rng) - (gain(idea) if idea else 0)


@functools.cache
def _brief(text):
    reading = parse(text)
    assert not reading.problems, reading.problems
    return reading.brief


def simulate(settings, world, seed=0, watch=None, opened=None, **changes):
    """The campaign once it has ended. `watch` sees the state after every event, and `opened` adds to the first."""
    return Simulation(_brief(toy.brief(settings, **changes)), world, Random(seed), watch, **(opened or {})).run()


class Simulation:
    def __init__(self, brief, world, rng, watch, **more):
        self.world, self.rng, self.watch, self.now = world, rng, watch, 0.0
        self._site = Site(world.site, world.site, Path())
        opened = events.Opened(
            id="simulated",
            title=brief.title,
            brief=brief,
            origin=Origin(project="toy"),
            baseline="0",
            cluster=world.site,
            slots=brief.slots or 1,
            longest_hold=self._site.longest_hold(brief.resources.time),
            seeds=rng.sample(certification.SEED_RANGE, sizing.shared_seeds(brief)),
        )
        more = {"period": Period(began=0, budget=brief.budget)} | more if brief.standing else more
        self.campaign = fold.begin(opened.model_copy(update=more), self.now)
        self._agenda, self._order, self._starts = [], itertools.count(), {}
        self._outside = sorted(world.outside, key=lambda planned: planned[0])

    def run(self):
        campaign = self.campaign
        while True:
            while step := kinds.next_step(campaign, self.now, self.rng):
                self.emit(step)
            if pruning.awaits_removals(campaign):
                self._prepare_removals()
                continue
            if campaign.ended:
                return campaign
            self._advance()

    def emit(self, event):
        fold.apply(self.campaign, event, self.now)
        if self.watch:
            self.watch(self.campaign, event)
        match event.type:
            case "run-admitted":
                self._submit(self.campaign.runs[event.run], event)
            case "run-requested" if event.riders:
                self._after(0, self._blend, self.campaign.runs[event.run])
            case "candidate-judged" if event.standing == "passed" and self.campaign.brief.metric:
                self._after(0, self._rebase, self.campaign.candidates[event.candidate])
            case "cancel-requested":
                run = self.campaign.runs[event.run]
                self._after(0 if event.early else 1, self._end, run, run.admission, "cancelled")
            case "trial-wanted":
                self._after(0.05, self._suggest)
            case "turn-started":
                left = self.campaign.deadline - self.now if event.role == "reporter" else math.inf
                self._after(min(self.world.turn_seconds, left), self._play, self.campaign.turns[event.turn])
            case "concluded" | "exploration-closed":
                for turn in self.campaign.open_turns:
                    self.emit(events.TurnEnded(turn=turn.id, ending="interrupted"))

    def propose(self, parent=BASELINE, **more):
        idea = len(self.campaign.candidates)
        self.emit(
            events.CandidateProposed(candidate=f"c{idea}", commit=str(idea), parent=parent, title="An idea", **more)
        )
        return self.campaign.candidates[f"c{idea}"]

    def request(self, request):
        """As the implementer's tool does. Says whether the run was queued."""
        kept = budget.to_certify if request.turn and self.campaign.turns[request.turn].idea else budget.reserve
        if budget.shortage(self.campaign, self.now, kept(self.campaign)):
            return False
        self.emit(request)
        return True

    def _advance(self):
        """To the next thing that happens, or the loop's next tick if that comes first."""
        campaign = self.campaign
        tick = campaign.brief.budget.deadline / 500
        if not (campaign.pause or campaign.trial_wanted or campaign.open_turns or self._jobs() or self._agenda):
            assert self.now - campaign.updated_at < LONGEST_IDLE, "the campaign hangs, with nothing under way"
            tick = 1
        due = [queue[0][0] for queue in (self._agenda, self._outside) if queue]
        self.now = min([self.now + tick, *due, *([] if campaign.conclusion else [campaign.deadline])])
        if self._agenda and self._agenda[0][0] == self.now:
            heapq.heappop(self._agenda)[2]()
        elif self._outside and self._outside[0][0] == self.now:
            _, event = self._outside.pop(0)
            if not campaign.conclusion:
                self.emit(event)

    def _jobs(self):
        return any(run.admission for run in self.campaign.open_runs.values())

    def _after(self, seconds, action, *arguments):
        heapq.heappush(self._agenda, (self.now + seconds, next(self._order), functools.partial(action, *arguments)))

    def _submit(self, run, admission):
        world, rng = self.world, self.rng
        wait, seconds, status = world.wait(run, rng), world.seconds(number(run.candidate), rng), world.status(run, rng)
        seconds /= 10 if run.purpose == "pilot" else 1
        if seconds > admission.seconds:  # killed as late as the site allows
            seconds, status = self._site.longest_hold(admission.seconds), "incomplete"
        self._starts[run.id] = self.now + wait
        self._after(wait, self._start, run, admission)
        self._after(wait + seconds, self._end, run, admission, status)
        if world.glimpse and run.purpose in ("baseline", "screen"):
            self._after(wait + seconds * early_stops.FRACTION, self._glimpse, run, admission)

    def _start(self, run, admission):
        if run.admission is admission:
            self.emit(events.RunProgressed(run=run.id, running=True))

    def _glimpse(self, run, admission):
        if run.admission is admission:
            value = self.world.glimpse(set(map(number, run.holds)), number(run.candidate), run.spec.seed, self.rng)
            self.emit(events.RunGlimpsed(run=run.id, value=value))

    def _blend(self, run):
        held, merged = set(map(number, run.holds)), []
        for rider in run.riders:
            if self.world.merges(number(rider), held - set(map(number, self.campaign.candidates[rider].holds))):
                held.add(number(rider))
                merged.append(rider)
        if not run.receipt:
            self.emit(events.RunBlended(run=run.id, commit="+".join([run.spec.commit, *merged]), riders=merged))

    def _rebase(self, candidate):
        head = self.campaign.candidates[self.campaign.head]
        if riding.awaits_rebase(self.campaign, candidate):
            self.emit(
                events.CandidateRebased(candidate=candidate.id, commit=f"{head.commit}+{candidate.id}", parent=head.id)
            )

    def _prepare_removals(self):
        head, without = self.campaign.candidates[self.campaign.head], {}
        kept = self.campaign.lineage(head)
        for at, gone in enumerate(kept):
            commit, held, rebased = self.campaign.candidates[gone.parent].commit, gone.holds - {gone.id}, {}
            for later in kept[at + 1 :]:
                if not self.world.merges(number(later.id), set(map(number, held))):
                    break
                commit = rebased[later.id] = f"{commit}+{later.id}"
                held |= {later.id}
            else:
                without[gone.id] = events.Removal(commit=commit, rebased=rebased)
        self.emit(events.RemovalsPrepared(commit=head.commit, without=without))

    def _end(self, run, admission, status):
        if run.admission is not admission:
            return
        idea, metrics, started = number(run.candidate), {}, self._starts[run.id]
        if status == "complete":
            joint = self.world.pilot if run.purpose == "pilot" else self.world.joint
            of, loss = (set(map(number, run.holds)), joint) if joint else (idea, self.world.loss)
            metrics = {"loss": loss(of, run.spec.seed, self.rng), "accuracy": self.world.accuracy(idea)}
        cost = budget.cost_of(self.campaign.brief.resources, max(self.now - started, 0))
        problem, started = "" if metrics else f"it was {status}", started if started <= self.now else None
        receipt = Receipt(status=status, problem=problem, metrics=metrics, started=started, ended=self.now, cost=cost)
        self.emit(runs.ended(self.campaign, run, receipt))

    def _suggest(self):
        if not self.campaign.trial_wanted:
            return
        if asked := self.campaign.tuning:
            if len(asked.trials) == self.world.ideas:
                self.emit(SpaceExhausted())
            else:
                self.propose(asked.requested.parent, parameters={"x": len(asked.trials)})
        elif len(self.campaign.candidates) - 1 == self.world.ideas:
            self.emit(events.WorkFinished(summary="every point of the search space was tried"))
        else:
            self.propose()

    def _play(self, turn):
        if turn.ended is not None:
            return
        ending = "out-of-budget"
        if budget.may_spend(self.campaign, turn.role):
            self.emit(events.ModelUsed(turn=turn.id, input_tokens=TURN_TOKENS, output_tokens=0, usd=0.01))
            ending = getattr(self.world, turn.role)(self, turn) or "ended"
        self.emit(events.TurnEnded(turn=turn.id, ending=ending))
