"""`kind: task`: the implementer works until the brief's checks pass and the critic accepts the output."""

from random import Random

from labhand.crews import CREWS
from labhand.record import events
from labhand.record.state import Campaign, Candidate
from labhand.record.values import Verdict
from labhand.rules import runs

NO_RESULT: Verdict = "not-accepted"
MOST_RETURNS = 5


def wants(campaign: Campaign, now: float, rng: Random) -> events.Event | None:
    crew = CREWS[campaign.brief.crew]
    if any(turn.role == "implementer" for turn in campaign.open_turns):
        return None
    if output := next(iter(campaign.undecided.values()), None):
        return _check(campaign, output) if output.standing == "screening" else crew.review(campaign, output, now)
    if campaign.open_turns:
        return None
    returns = sum(candidate.standing == "dropped" for candidate in campaign.candidates.values())
    reason = crew.why_done(campaign)
    if reason and campaign.finished and campaign.finished.candidate == campaign.head:
        return events.Concluded(state="done", verdict="accepted", reason="The critic accepted the output.")
    if returns >= MOST_RETURNS:
        reason = f"it was sent back {returns} times"
    if not reason:
        return crew.work(campaign, next(reversed(campaign.candidates)), now)
    if campaign.open_runs:
        return None
    return events.Concluded(state="done", verdict=NO_RESULT, reason=f"No output was accepted: {reason}.")


def _check(campaign: Campaign, output: Candidate) -> events.Event | None:
    if campaign.brief.checks:
        spec = runs.spec(campaign, output, campaign.opened.seeds[0], command="true")  # every run ends with the checks
        if not (run := campaign.runs_by_key.get(spec.key)):
            return runs.request(campaign, output, "check", spec)
        if not run.receipt:
            return None
        if not run.complete:
            reason = f"{run.id} is incomplete: {run.receipt.problem}"
            return events.CandidateJudged(candidate=output.id, standing="dropped", reason=reason)
    return events.CandidateJudged(candidate=output.id, standing="passed", reason="ready for the critic")
