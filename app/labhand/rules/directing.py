"""When the director is called, and what its replan holds up. It never holds up the campaign by failing."""

from labhand.record import events
from labhand.record.oversight import Trouble, TroubleSeen
from labhand.record.state import Campaign, Run
from labhand.record.values import RunSpec
from labhand.rules import budget, turns

MOST_TURNS = 2  # at one trouble
MOST_WAVED_ON = 3  # troubles of one kind in a row that it let pass, after which it is not called for that kind
MOST_WITHOUT_RUNS = 2  # calls for agents who run nothing
RECENT = 100  # troubles
SHORT_SHARE, LONGEST_SHORT = 0.1, 600.0  # of the brief's time limit, and in seconds


def next_step(campaign: Campaign, now: float) -> events.Event | None:
    if not is_on(campaign) or any(turn.role == "director" for turn in campaign.open_turns):
        return None
    troubles = campaign.oversight.troubles
    recent = range(max(len(troubles) - RECENT, 0), len(troubles))
    if due := tuple(number for number in recent if awaits_director(campaign, troubles[number])):
        code = campaign.runs[run].candidate if (run := troubles[due[0]].seen.run) else campaign.head
        return events.TurnStarted(turn=turns.next_name(campaign), role="director", candidate=code, troubles=due)
    return _without_runs(campaign) or _by_the_clock(campaign, now)


def is_on(campaign: Campaign) -> bool:
    is_wanted = campaign.brief.uses_model and campaign.brief.director != "off" and not campaign.opened.validation
    return is_wanted and not (campaign.closed or campaign.conclusion) and budget.may_spend(campaign, "director")


def awaits_director(campaign: Campaign, trouble: Trouble) -> bool:
    """Only while it still has a choice to make."""
    turns = [campaign.turns[name] for name in trouble.turns]
    tries = sum(turn.ending not in (None, "interrupted") for turn in turns)
    if trouble.decision or tries >= MOST_TURNS or not is_on(campaign):
        return False
    if trouble.seen.kind == "interval":
        return any(map(may_stop, campaign.open_runs.values()))
    if (name := trouble.seen.run) and not (name in campaign.open_runs and may_stop(campaign.open_runs[name])):
        return False
    judged = [
        one.decision
        for one in campaign.oversight.troubles[-RECENT:]
        if one.seen.kind == trouble.seen.kind and one.decision
    ]
    return len(judged) < MOST_WAVED_ON or any(decision.replan for decision in judged[-MOST_WAVED_ON:])


def may_stop(run: Run) -> bool:
    """No result can be had without the baseline's, the certification's and a test's runs."""
    is_needed = run.purpose in ("baseline", "certify", "check", "test") or (run.purpose == "pilot" and not run.holds)
    return not (is_needed or run.cancelling)


def holds_the_crew(campaign: Campaign) -> bool:
    """Agents who run nothing get no more turns, and are not given up on, until the director has spoken."""
    last = campaign.last_turn.get("director")
    is_idle = not campaign.open_runs and len(campaign.playing) == 1
    return is_idle and last is not None and last.ended is None


def short_time(campaign: Campaign) -> float:
    return max(min(SHORT_SHARE * campaign.brief.resources.time, LONGEST_SHORT), 1)


def is_held_back(campaign: Campaign, spec: RunSpec | None) -> bool:
    """By a replan that has no answer. With no spec, full-size runs are meant."""
    is_short = spec is not None and (
        spec.smoke or (campaign.brief.sizes_runs and spec.resources.time <= short_time(campaign))
    )
    return bool(campaign.oversight.open_replans) and not is_short


def _without_runs(campaign: Campaign) -> TroubleSeen | None:
    is_busy = campaign.open_runs or campaign.open_turns or campaign.undecided or campaign.news or campaign.tuning
    if campaign.empty_turns < turns.MOST_EMPTY_TURNS - 1 or is_busy or campaign.finished or campaign.revision:
        return None
    earlier = [one for one in campaign.oversight.troubles if one.seen.kind == "no-runs"]
    if len(earlier) >= MOST_WITHOUT_RUNS or (earlier and not (earlier[-1].decision and earlier[-1].decision.replan)):
        return None
    return TroubleSeen(kind="no-runs", detail=f"the agents asked for no run in {campaign.empty_turns} turns in a row")


def _by_the_clock(campaign: Campaign, now: float) -> TroubleSeen | None:
    interval, troubles = campaign.brief.director, campaign.oversight.troubles
    if isinstance(interval, str) or not any(run.running and may_stop(run) for run in campaign.open_runs.values()):
        return None
    last = campaign.last_turn.get("director")
    called = [
        campaign.round_began,
        last.ended or now if last else 0,
        *(one.at for one in troubles[-RECENT:] if one.seen.kind == "interval"),
    ]
    return (
        TroubleSeen(kind="interval", detail="the brief's interval has passed")
        if now >= max(called) + interval
        else None
    )
