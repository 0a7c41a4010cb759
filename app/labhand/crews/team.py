"""`crew: team`: an analyst suggests ideas, the lead ranks them, and implementers each try one, all at once.

The critic works as for `solo`, and one implementer answers a pull request's review.
"""

import math
from functools import partial
from itertools import islice

from labhand.crews import solo
from labhand.record import events
from labhand.record.ideas import Idea, Team
from labhand.record.state import Campaign, Candidate
from labhand.record.values import Role
from labhand.rules import budget, turns

ROLES: tuple[Role, ...] = ("lead", "analyst", "implementer", "critic")
MOST_TRIES, MOST_TURNS = 2, 5  # at one idea; a turn that the model's service fails is no try
RECENT_IDEAS = 200  # an older one is not sent back

review = solo.review


def work(campaign: Campaign, start: str, now: float) -> events.Event | None:
    if campaign.revision:
        return solo.work(campaign, start, now)
    return None if why_done(campaign) else next_turn(campaign, campaign.teams[""], campaign.opened.slots, start, now)


def why_done(campaign: Campaign) -> str | None:
    if campaign.revision or campaign.tuning or campaign.new_guidance or not budget.may_spend(campaign, "implementer"):
        return solo.why_done(campaign)
    if campaign.finished:
        return "the lead finished"
    if campaign.empty_turns >= turns.MOST_EMPTY_TURNS * campaign.opened.slots:
        return f"the implementers ran nothing in {campaign.empty_turns} turns in a row"
    return "the analyst had no more ideas" if is_spent(campaign, campaign.teams[""]) else None


def next_turn(campaign: Campaign, team: Team, slots: int, start: str, now: float) -> events.Event | None:
    """`slots` is how many the team has to keep ideas ready for."""
    if not budget.may_spend(campaign, "implementer"):
        return None
    wake = partial(turns.wake, campaign, candidate=start, now=now, island=team.id)
    if _needs_lead(campaign, team) and (step := wake("lead")):
        return step
    if (idea := _idea_to_try(campaign, team, now)) and (step := wake("implementer", idea=idea.id)):
        return step
    return wake("analyst") if len(team.queue) < slots and _needs_analyst(campaign, team, now) else None


def is_spent(campaign: Campaign, team: Team) -> bool:
    """Its analyst has no idea, and nothing will come of the team's work to give it one."""
    return _is_dry(team) and not (
        team.queue or _has_news(campaign, team) or _is_busy(campaign, team) or _sent_back(team)
    )


def _needs_lead(campaign: Campaign, team: Team) -> bool:
    """For guidance, and for new ideas where there is more than one to choose from."""
    has_choice = len(team.queue) > 1 and team.queue[-1].standing == "suggested"
    if has_choice and _lead_failed(team):  # those that it failed to rank go as they are
        has_choice = campaign.turns[team.queue[-1].suggested_in].started > team.last_turn["lead"].started
    return bool(turns.guidance_for(campaign, team.id)) or (has_choice and not _is_playing(team, "analyst"))


def _idea_to_try(campaign: Campaign, team: Team, now: float) -> Idea | None:
    """Half as many runs again as there are slots are kept ready, so that no slot waits for a model."""
    working, slots = _implementers(campaign), campaign.opened.slots
    if campaign.tuning or campaign.finished or working + len(campaign.open_runs) >= slots + math.ceil(slots / 2):
        return None
    idea = _sent_back(team) or _next_in_queue(team)
    return idea if idea and not budget.shortage(campaign, now, budget.reserve_beside(campaign, working)) else None


def _needs_analyst(campaign: Campaign, team: Team, now: float) -> bool:
    """One who had no idea waits until every result is in."""
    if _is_playing(team, "lead") or campaign.finished:
        return False
    if _is_dry(team) and (team.queue or _is_busy(campaign, team) or not _has_news(campaign, team)):
        return False
    promised = sum(len(one.queue) for one in campaign.teams.values() if not one.retired) + _implementers(campaign)
    return not budget.shortage(campaign, now, budget.reserve_beside(campaign, promised))


def _next_in_queue(team: Team) -> Idea | None:
    """One that is not ranked goes only if there is no other, or the lead's turn has failed."""
    if not team.queue:
        return None
    is_alone = len(team.queue) == 1 and not (_is_playing(team, "analyst") or _is_playing(team, "lead"))
    return team.queue[0] if team.queue[0].standing == "queued" or is_alone or _lead_failed(team) else None


def _sent_back(team: Team) -> Idea | None:
    return next(filter(_needs_another_try, islice(reversed(team.taken), RECENT_IDEAS)), None)


def _needs_another_try(idea: Idea) -> bool:
    """After a turn that failed, a crash, a conflict, or the critic's refusal. Never after a fair loss."""
    tries = sum(turn.acted or turn.ending in ("ended", "timeout") for turn in idea.turns)
    if not 0 < len(idea.turns) < MOST_TURNS or idea.turns[-1].ended is None or tries >= MOST_TRIES:
        return False
    if not idea.turns[-1].acted:
        return idea.turns[-1].ending != "ended"
    if not (candidate := idea.candidate) or candidate.standing != "dropped" or candidate.vetoed_by:
        return False
    receipts = (run.receipt for run in (candidate.screens or candidate.pilots)[-1:] if run.receipt)
    return candidate.clashes or candidate.reviewed or any(one.status == "incomplete" for one in receipts)


def _lead_failed(team: Team) -> bool:
    last = team.last_turn.get("lead")
    return last is not None and last.ending not in (None, "interrupted") and not last.acted


def _is_dry(team: Team) -> bool:
    """The analyst's last turn gave nothing, or nothing that the lead would have tried."""
    last = team.last_turn.get("analyst")
    if not last or last.ending != "ended":
        return False
    latest = islice(reversed(team.ideas), RECENT_IDEAS)
    return all(idea.standing in ("dropped", "merged") for idea in latest if idea.suggested_in == last.id)


def _has_news(campaign: Campaign, team: Team) -> bool:
    """Since its analyst's last turn began. An island goes by its own ideas' runs."""
    if not team.id:
        return campaign.news
    runs = (run for one in _recent_candidates(team) for run in (*one.pilots, *one.screens[:1]))
    return any(run.since > team.last_turn["analyst"].started for run in runs)


def _is_busy(campaign: Campaign, team: Team) -> bool:
    if not team.id:
        return bool(campaign.open_runs or campaign.undecided or campaign.open_turns or campaign.tuning)
    is_playing = any(turn.island == team.id for turn in campaign.open_turns)
    return is_playing or bool(campaign.tuning) or any(one.id in campaign.undecided for one in _recent_candidates(team))


def _recent_candidates(team: Team) -> list[Candidate]:
    return [idea.candidate for idea in team.taken[-RECENT_IDEAS:] if idea.candidate]


def _is_playing(team: Team, role: Role) -> bool:
    return role in team.last_turn and team.last_turn[role].ended is None


def _implementers(campaign: Campaign) -> int:
    return sum(turn.role == "implementer" for turn in campaign.open_turns)
