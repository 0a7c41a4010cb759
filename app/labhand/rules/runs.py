"""Asking for runs, admitting them within slots and ceilings, and trying again after a machine's fault."""

from labhand.record import events
from labhand.record.state import Campaign, Candidate, Run
from labhand.record.values import Purpose, Receipt, RunSpec
from labhand.rules import budget

WITHDRAWN = "it was withdrawn before it started"
_EXPLORING = ("pilot", "trial", "screen", "ablation", "smoke", "task", "probe")


def spec(
    campaign: Campaign, candidate: Candidate, seed: int, *, command: str = "", smoke: bool = False, repeat: int = 0
) -> RunSpec:
    brief = campaign.brief
    return RunSpec(
        commit=candidate.commit,
        command=command or command_for(brief.run or "", candidate.arguments),
        seed=seed,
        resources=brief.resources.model_copy(update={"cpu_run": None}),
        inputs=brief.data + brief.held_out,
        uses=campaign.opened.artifacts,
        smoke=smoke,
        repeat=repeat,
    )


def command_for(run: str, arguments: str) -> str:
    return f"{run.strip()} {arguments}".strip()


def request(
    campaign: Campaign, candidate: Candidate, purpose: Purpose, spec: RunSpec, turn: str | None = None
) -> events.RunRequested:
    run = f"r{len(campaign.runs) + 1}"
    return events.RunRequested(run=run, candidate=candidate.id, purpose=purpose, spec=spec, turn=turn)


def next_screen(campaign: Campaign, candidate: Candidate, turn: str | None = None) -> events.RunRequested:
    """The candidate's run on the next of the shared seeds."""
    seed = campaign.opened.seeds[len(candidate.screens)]
    purpose: Purpose = "screen" if candidate.parent else "baseline"
    return request(campaign, candidate, purpose, spec(campaign, candidate, seed), turn)


def admit(campaign: Campaign, now: float) -> events.Event | None:
    """Starts the oldest queued run, if a slot is free and its whole limit can be reserved."""
    queued = [run for run in campaign.open_runs.values() if run.is_ready and not run.admission]
    active = [run for run in campaign.open_runs.values() if run.admission]
    if not queued or len(active) >= campaign.opened.slots:
        return None
    run = queued[0]
    explores_again = run.attempt and run.purpose in _EXPLORING  # its request paid for one attempt
    refusal = budget.overdrawn(campaign, budget.reserve(campaign).held if explores_again else 0, [*active, run])
    if not run.attempt and campaign.spent.runs >= campaign.brief.budget.runs:
        refusal = "the budget of runs is spent"
    if refusal:
        outcome = "it was cut short, and not taken up again" if run.attempt else "it never started"
        return None if active else _withdraw(run, f"{outcome}, as {refusal}")
    left = budget.time_left(run)
    reservation = budget.cost_of(run.spec.resources, budget.hold(campaign, left))
    return events.RunAdmitted(run=run.id, seconds=min(left, max(campaign.deadline - now, 1)), reservation=reservation)


def cancel_open_runs(campaign: Campaign) -> events.Event | None:
    for run in campaign.open_runs.values():
        if not run.admission:
            return _withdraw(run, WITHDRAWN)
        if not run.cancelling:
            return events.CancelRequested(run=run.id)
    return None


def withdraw_cancelled(campaign: Campaign) -> events.Event | None:
    """A run that a person cancelled while it had no job."""
    unwanted = (run for run in campaign.open_runs.values() if run.cancelling and not run.admission)
    return next((_withdraw(run, WITHDRAWN) for run in unwanted), None)


def ended(campaign: Campaign, run: Run, receipt: Receipt) -> events.RunEnded:
    """Only a fault of the machine, or the end of a segment, earns another attempt, on the same seed."""
    if receipt.status == "continued" and run.cancelling:
        receipt = receipt.model_copy(update={"status": "cancelled", "problem": "it was cancelled between segments"})
    resumes = receipt.status == "lost" and run.restarts + 1 < campaign.opened.most_attempts and not run.cancelling
    return events.RunEnded(run=run.id, receipt=receipt, again=resumes or receipt.status == "continued")


def _withdraw(run: Run, problem: str) -> events.RunEnded:
    return events.RunEnded(run=run.id, receipt=Receipt(status="cancelled", problem=problem))
