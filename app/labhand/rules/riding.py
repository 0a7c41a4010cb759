"""Which of the agents' changes to keep, where results are noisy. This only chooses what to certify.

Each idea gets one run of its own. One that leaves doubt then rides along in later ideas' runs, in or out by a coin,
until `estimates` can tell. So a repeat is spent only on what cannot ride, and at the end.
"""

from collections import Counter
from random import Random

from labhand.record import events
from labhand.record.state import Campaign, Candidate, Run
from labhand.record.values import Share, Standing
from labhand.rules import budget, comparison, estimates, runs

# A change's lead, in standard errors, from which it is:
KEPT_AT_ONCE, KEPT_AT_THE_END = 2.5, 0.7
REPEATED_IF_IT_CANNOT_RIDE, RIDING, REMEMBERED = 1.0, 0.0, -0.5
REFUTED = -1.0  # on its own runs alone; nearer zero, it may well be harmless or slightly good
MOST_RIDERS = 10
RECENT_RUNS = 60


def applies(campaign: Campaign) -> bool:
    """A search's trials replace each other, and without noise one run tells."""
    return campaign.brief.uses_model and campaign.metric.noise != "none"


def request(
    campaign: Campaign, candidate: Candidate, turn: str | None = None, alone: bool = False
) -> events.RunRequested:
    """Its next run, with what the head has gained since it was proposed, and any riders."""
    head, coin = campaign.candidates[campaign.head], Random(f"{campaign.opened.seeds} {len(campaign.runs)}")
    kept = [one.id for one in campaign.lineage(head) if one.id not in candidate.holds]
    riders = [] if alone else [one.id for one in _riders(campaign) if one is not candidate and coin.random() < 0.5]
    wanted = tuple(name for name in (*kept, *riders) if name not in candidate.conflicts)
    spec = runs.spec(campaign, candidate, _seed(campaign, candidate, riders), repeat=len(candidate.screens))
    return runs.request(campaign, candidate, "screen", spec, turn).model_copy(update={"riders": wanted})


def screen(campaign: Campaign, candidate: Candidate, now: float) -> events.Event | None:
    """The next step for a candidate whose first run is out."""
    last = candidate.screens[-1]
    if not last.receipt:
        return None
    if fault := _fault(campaign, last):
        strangers = last.holds - candidate.holds - campaign.candidates[campaign.head].holds
        if strangers and last.receipt.status != "cancelled" and len(candidate.screens) == 1 and _can_run(campaign, now):
            return request(campaign, candidate, alone=True)  # a rider may be to blame
        return _judged(candidate, "dropped", fault)
    if (lead := estimates.of(campaign).lead(candidate.id)) <= REMEMBERED:
        return _judged(candidate, "dropped", f"no better than {campaign.head}", refuted=lead <= REFUTED)
    if clash := candidate.conflicts & campaign.candidates[campaign.head].holds:
        return conflict(candidate, min(clash))
    if lead >= KEPT_AT_ONCE and _is_head_moving(campaign):
        return None
    return (
        _kept(campaign, candidate, now, KEPT_AT_ONCE)
        or _repeat(campaign, candidate, now)
        or _judged(candidate, "doubtful", "its lead is within the noise, so it rides along in later runs")
    )


def decide(campaign: Campaign, now: float) -> events.Event | None:
    """What the latest runs say of the doubtful."""
    found, head = estimates.of(campaign), campaign.candidates[campaign.head]
    for candidate in _by_lead(campaign):
        last = candidate.screens[-1]
        if not last.receipt:
            continue
        if campaign.closed:
            return _judged(candidate, "dropped", "its lead was still within the noise when exploring ended")
        if found.lead(candidate.id) <= REMEMBERED:
            return _judged(candidate, "dropped", "with more runs, it added nothing", refuted=True)
        if clash := candidate.conflicts & head.holds:
            return conflict(candidate, min(clash))
        if last.holds <= candidate.holds | head.holds and (fault := _fault(campaign, last)):
            return _judged(candidate, "dropped", fault)
        if step := _kept(campaign, candidate, now, KEPT_AT_ONCE) or _repeat(campaign, candidate, now):
            return step
    return None


def settle(campaign: Campaign, now: float) -> events.Event | None:
    """Once no idea will follow: runs for the doubtful alone, then the last that are kept."""
    found, ranked = estimates.of(campaign), _by_lead(campaign)
    unsettled = [one for one in _riders(campaign) if _has_seed_left(campaign, one)]
    if unsettled and _can_run(campaign, now) and len(campaign.open_runs) < campaign.opened.slots:
        return request(campaign, min(unsettled, key=lambda one: abs(found.lead(one.id) - KEPT_AT_THE_END)))
    if campaign.open_runs or campaign.undecided:
        return None
    return next(filter(None, (_kept(campaign, one, now, KEPT_AT_THE_END, last_chance=True) for one in ranked)), None)


def awaits_rebase(campaign: Campaign, candidate: Candidate) -> bool:
    """The critic reads a change, and the pull request gets it, as one commit on top of the head."""
    is_on_top = candidate.holds == campaign.candidates[campaign.head].holds | {candidate.id}  # and nothing vetoed
    is_behind = candidate.standing == "passed" and not (candidate.parent == campaign.head and is_on_top)
    return is_behind and campaign.work == "optimize" and applies(campaign) and not campaign.closed


def conflict(candidate: Candidate, other: str) -> events.CandidateJudged:
    reason = f"it cannot be merged with {other}, which was kept. If it still makes sense, make it again on top of that"
    return events.CandidateJudged(candidate=candidate.id, standing="dropped", reason=reason, clashes=True)


def _kept(
    campaign: Campaign, candidate: Candidate, now: float, lead: float, last_chance: bool = False
) -> events.Event | None:
    """One at a time, since each moves the head; and only once it has run well beside each of the head's changes."""
    found, head = estimates.of(campaign), campaign.candidates[campaign.head]
    if found.lead(candidate.id) < lead or _is_head_moving(campaign):
        return None
    if not (found.knows_noise or last_chance or budget.is_small(campaign)) and _may_repeat(campaign, candidate, now):
        return None
    beside = (
        run.holds for run in campaign.screened[-RECENT_RUNS:] if candidate.id in run.holds and not _fault(campaign, run)
    )
    is_worth_the_risk = last_chance and found.lead(candidate.id) >= KEPT_AT_ONCE  # certification tries them together
    if not (head.holds <= frozenset[str]().union(*beside) or is_worth_the_risk):
        return None
    if campaign.head != campaign.baseline.id and not budget.affordable_pairs(campaign, candidate, now):
        return _judged(candidate, "dropped", "too little budget or time is left to certify it")
    share = Share(gain=found.effects[candidate.id], error=found.errors[candidate.id])
    reason = f"it adds an estimated {share.gain:.3g} ± {share.error:.2g}"
    return events.CandidateJudged(candidate=candidate.id, standing="passed", reason=reason, share=share)


def _repeat(campaign: Campaign, candidate: Candidate, now: float) -> events.Event | None:
    """For a clear lead that still lacks something, and for a fair one that later ideas have no room for."""
    if (lead := estimates.of(campaign).lead(candidate.id)) < REPEATED_IF_IT_CANNOT_RIDE or _is_head_moving(campaign):
        return None
    is_stranded = any(candidate.id in campaign.candidates[run.candidate].conflicts for run in campaign.screened[-3:])
    is_due = (is_stranded or lead >= KEPT_AT_ONCE) and _may_repeat(campaign, candidate, now)
    return request(campaign, candidate) if is_due else None


def _is_head_moving(campaign: Campaign) -> bool:
    return any(one.standing == "passed" for one in campaign.undecided.values())


def _may_repeat(campaign: Campaign, candidate: Candidate, now: float) -> bool:
    return _has_seed_left(campaign, candidate) and _can_run(campaign, now)


def _has_seed_left(campaign: Campaign, candidate: Candidate) -> bool:
    return len(_on_this_head(campaign, candidate)) < len(campaign.opened.seeds)


def _on_this_head(campaign: Campaign, candidate: Candidate) -> list[Run]:
    """Its own runs since the head last moved. After a move, each seed gives a new run again."""
    needed = campaign.candidates[campaign.head].holds - candidate.conflicts
    return [run for run in candidate.screens if needed <= run.holds.union(run.riders)]


def _can_run(campaign: Campaign, now: float) -> bool:
    return not campaign.closed and not budget.shortage(campaign, now, budget.to_certify(campaign))


def _fault(campaign: Campaign, run: Run) -> str | None:
    assert run.receipt
    if run.stopped_early and not run.complete:
        return f"{run.id} was stopped early, as its curve trailed"
    if not run.complete:
        return f"{run.id} is incomplete: {run.receipt.problem}"
    baseline = [one for one in campaign.baseline.screens if one.spec.seed == run.spec.seed]
    return comparison.broken_guard(campaign.brief.guard, baseline, [run])


def _by_lead(campaign: Campaign) -> list[Candidate]:
    found = estimates.of(campaign)
    return sorted(campaign.doubtful.values(), key=lambda one: -found.lead(one.id))


def _riders(campaign: Campaign) -> list[Candidate]:
    found = estimates.of(campaign)
    return [one for one in _by_lead(campaign) if found.lead(one.id) > RIDING][:MOST_RIDERS]


def _seed(campaign: Campaign, candidate: Candidate, riders: list[str]) -> int:
    """One that it has not had; then the one that its riders have met least, so that a lucky seed averages out."""
    own = Counter(run.spec.seed for run in _on_this_head(campaign, candidate) if run.complete or not run.receipt)
    recent = campaign.screened[-RECENT_RUNS:]
    met = Counter(run.spec.seed for run in recent for name in (candidate.id, *riders) if name in run.holds)
    used = Counter(run.spec.seed for run in recent)
    return min(campaign.opened.seeds, key=lambda seed: (own[seed], met[seed], used[seed]))


def _judged(candidate: Candidate, standing: Standing, reason: str, refuted: bool = False) -> events.CandidateJudged:
    return events.CandidateJudged(candidate=candidate.id, standing=standing, reason=reason, refuted=refuted)
