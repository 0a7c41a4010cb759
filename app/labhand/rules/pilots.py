"""An idea's first run. With `pilot` that is the cheap command, and only the best of those go on to a full run.

A pilot agrees with the real thing only roughly, and on a scale of its own, so it is judged by its rank.
"""

from statistics import median

from labhand.record import events
from labhand.record.state import Campaign, Candidate
from labhand.rules import budget, estimates, riding, runs

BASELINE_RUNS = 2
GOING_ON = 0.1  # the share of recent ideas
RECENT_IDEAS = 40
CLEARLY = 2  # times what the median idea changes, up or down


def first_run(campaign: Campaign, candidate: Candidate, turn: str | None = None) -> events.RunRequested:
    return _pilot(campaign, candidate, turn) if campaign.brief.pilot else in_full(campaign, candidate, turn)


def for_the_baseline(campaign: Campaign) -> events.RunRequested | None:
    is_due = campaign.brief.pilot and len(campaign.baseline.pilots) < BASELINE_RUNS
    return _pilot(campaign, campaign.baseline) if is_due else None


def screen(campaign: Campaign, candidate: Candidate, now: float) -> events.Event | None:
    """The next step for a candidate that has had only its pilot."""
    [run] = candidate.pilots
    if not run.receipt:
        return None
    closed = campaign.closed and campaign.closed.reason
    if not run.complete:
        reason = f"its pilot {run.id} is incomplete: {run.receipt.problem}"
    elif not _stands_out(campaign, candidate):
        reason = f"its pilot {run.id} was not among the best"
    elif not (why := closed or budget.shortage(campaign, now, budget.to_certify(campaign))):
        return in_full(campaign, candidate)
    elif campaign.open_runs and not closed:
        return None
    else:
        reason = f"its pilot did well, but {why}"
    return events.CandidateJudged(candidate=candidate.id, standing="dropped", reason=reason)


def _stands_out(campaign: Campaign, candidate: Candidate) -> bool:
    effects = estimates.of_pilots(campaign).effects
    recent = {run.candidate for run in campaign.piloted[-RECENT_IDEAS:]} - {candidate.id}
    own, rivals = effects.get(candidate.id, 0), [effects[name] for name in recent if name in effects]
    ahead = sum(other > own for other in rivals)
    if own <= 0 or ahead > GOING_ON * (len(rivals) + 1):
        return False
    # Among a few, a rank says little. A search's trials close in on each other, so there only the rank can tell.
    is_best_of_many = not ahead and len(rivals) >= RECENT_IDEAS / 2
    return is_best_of_many or not campaign.brief.uses_model or own > CLEARLY * median(map(abs, rivals or [0]))


def _pilot(campaign: Campaign, candidate: Candidate, turn: str | None = None) -> events.RunRequested:
    command, repeat = runs.command_for(campaign.brief.pilot or "", candidate.arguments), len(candidate.pilots)
    # A repeat below zero keeps it apart from the full runs, even if the two commands are the same.
    spec = runs.spec(campaign, candidate, campaign.opened.seeds[repeat], command=command, repeat=-1)
    return runs.request(campaign, candidate, "pilot", spec, turn)


def in_full(campaign: Campaign, candidate: Candidate, turn: str | None = None) -> events.RunRequested:
    return (riding.request if riding.applies(campaign) else runs.next_screen)(campaign, candidate, turn)
