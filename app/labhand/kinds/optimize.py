"""`kind: optimize`: measure the baseline, explore, then prune and certify the best candidate."""

from random import Random
from statistics import mean

from labhand.crews import CREWS
from labhand.record import events
from labhand.record.state import Campaign
from labhand.record.values import BASELINE
from labhand.rules import (
    budget,
    certification,
    choices,
    comparison,
    early_stops,
    pilots,
    promotion,
    pruning,
    riding,
    runs,
    standing,
    tuning,
)


def wants(campaign: Campaign, now: float, rng: Random) -> events.Event | None:
    if campaign.certification:
        return certification.next_step(campaign, campaign.certification)
    measured = campaign.baseline.screens
    if len(measured) < len(campaign.opened.seeds):
        return runs.next_screen(campaign, campaign.baseline)
    if pilot := pilots.for_the_baseline(campaign):
        return pilot
    for run in (first := measured + campaign.baseline.pilots):
        if run.receipt and not run.complete:
            reason = f"The {run.purpose} cannot run: {run.receipt.problem}."
            return events.Concluded(state="failed", reason=reason, run=run.id)
    if all(run.complete for run in first):
        if step := certification.disagreement(campaign.metric, measured) or _judge(campaign, now):
            return step
        return _plan(campaign, now, rng) if campaign.closed else _explore(campaign, now)
    # Once the baseline works, free slots need not wait for its repeats. Nothing is judged yet, so only a few start.
    if any(run.complete for run in measured) and len(campaign.undecided) < campaign.opened.slots:
        return CREWS[campaign.brief.crew].work(campaign, BASELINE, now)
    return None


def at_deadline(campaign: Campaign) -> events.Concluded:
    """A certification whose runs are all complete has its verdict, even if the campaign was paused since."""
    if campaign.certification and all(run.complete for run in campaign.certification_runs):
        step = certification.next_step(campaign, campaign.certification)
        if isinstance(step, events.Concluded):
            return step
    return events.Concluded(state="done", verdict="not-confirmed", reason="The deadline passed.")


def _judge(campaign: Campaign, now: float) -> events.Event | None:
    under_review, rides = False, riding.applies(campaign)
    for candidate in campaign.undecided.values():
        if not candidate.screens:
            step = pilots.screen(campaign, candidate, now)
        elif candidate.standing == "screening":
            step = (riding.screen if rides else promotion.screen)(campaign, candidate, now)
        elif under_review:  # one at a time, since each acceptance moves the head
            step = None
        else:
            under_review = True
            overtaken = (
                None if rides else choices.tainted(campaign, candidate) or promotion.overtaken(campaign, candidate)
            )
            step = overtaken or (
                None if riding.awaits_rebase(campaign, candidate) else _review(campaign, candidate.id, now)
            )
        if step:
            return step
    return (early_stops.next_step(campaign) or riding.decide(campaign, now)) if rides else None


def _review(campaign: Campaign, candidate: str, now: float) -> events.Event | None:
    crew = CREWS[campaign.brief.crew]
    if campaign.closed and crew.ROLES:
        reason = f"{campaign.closed.reason}, and it was not reviewed"
        return events.CandidateJudged(candidate=candidate, standing="dropped", reason=reason)
    return crew.review(campaign, campaign.candidates[candidate], now)


def _explore(campaign: Campaign, now: float) -> events.Event | None:
    if step := choices.run_entry(campaign, now) or tuning.next_step(campaign, now):
        return step
    crew = CREWS[campaign.brief.crew]
    reason = _target_met(campaign) or standing.gain_in_hand(campaign) or crew.why_done(campaign)
    if not (reason := reason or budget.shortage(campaign, now, budget.reserve(campaign))):
        return crew.work(campaign, campaign.head, now)
    if _has_contender(campaign) and now + budget.time_to_certify(campaign) >= campaign.deadline:
        return events.ExplorationClosed(reason=reason)  # without waiting for what is open
    if (
        campaign.doubtful
        and not (campaign.open_turns or _target_met(campaign))
        and (step := riding.settle(campaign, now))
    ):
        return step
    busy = campaign.open_runs or campaign.undecided or campaign.open_turns or campaign.tuning
    return None if busy else events.ExplorationClosed(reason=reason)


def _has_contender(campaign: Campaign) -> bool:
    """Whether closing now would leave something to certify. Only a crew with no critic accepts after closing."""
    leading = any(run.complete for candidate in campaign.undecided.values() for run in candidate.screens[:1])
    return campaign.head != BASELINE or (leading and not CREWS[campaign.brief.crew].ROLES)


def _target_met(campaign: Campaign) -> str | None:
    metric = campaign.metric
    if metric.target is None or campaign.head == BASELINE:
        return None
    best = mean(comparison.values(campaign.candidates[campaign.head].screens, metric.name))
    return "the target is met on the shared seeds" if comparison.gain(metric, metric.target, best) >= 0 else None


def _plan(campaign: Campaign, now: float, rng: Random) -> events.Event | None:
    assert campaign.closed
    has_time = now + budget.time_to_certify(campaign) < campaign.deadline
    if campaign.open_runs:
        is_pruning = has_time and all(run.purpose == "ablation" for run in campaign.open_runs.values())
        return None if is_pruning else runs.cancel_open_runs(campaign)
    if has_time and pruning.awaits_removals(campaign):
        return None
    if has_time and (step := pruning.next_step(campaign, now)):
        return step
    if campaign.head == BASELINE:
        reason = f"No candidate was kept, so there was nothing to certify. Exploring ended as {campaign.closed.reason}."
    elif pairs := budget.affordable_pairs(campaign, campaign.candidates[campaign.head], now):
        return certification.plan(campaign, pairs, rng)
    else:
        reason = f"Too little budget or time was left to certify {campaign.head}."
    return events.Concluded(state="done", verdict="not-confirmed", reason=reason)
