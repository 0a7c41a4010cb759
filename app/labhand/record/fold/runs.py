"""Runs, from request to receipt, and their repeats."""

from labhand.record import events, reruns
from labhand.record.fold.noting import acted, note
from labhand.record.state import Campaign, Run


def _run(campaign: Campaign, name: str) -> Run:
    return campaign.open_runs.get(name) or campaign.runs[name]


@note.register
def _(event: events.RunRequested, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    run = Run(event.run, event.candidate, event.purpose, event.spec, since=campaign.updated_at, name=event.name)
    run.serves, run.refines, run.instruments = event.serves, event.refines, event.instruments
    run.baseline, run.is_timed = campaign.baseline.commit, campaign.brief.is_timed
    campaign.runs[run.id] = campaign.open_runs[run.id] = campaign.runs_by_key[run.spec.key] = run
    candidate = campaign.candidates[run.candidate]
    run.holds, run.riders, run.is_ready = candidate.holds, event.riders, not event.riders
    if event.turn and (idea := campaign.turns[event.turn].idea):
        campaign.ideas[idea].candidate = candidate
    if run.purpose == "certify":
        campaign.certification_runs.append(run)
    elif run.purpose == "ablation":
        run.holds = campaign.candidates[campaign.head].holds - {candidate.id}
    elif run.purpose == "trial" and campaign.tuning:
        campaign.tuning.runs[candidate.id] = run
    elif run.serves:
        (campaign.tests.get(run.serves) or campaign.hypotheses[run.serves]).runs.append(run)
    elif run.purpose in ("baseline", "pilot", "screen"):
        (candidate.pilots if run.purpose == "pilot" else candidate.screens).append(run)
        is_revived = candidate.standing == "dropped" and len(candidate.pilots + candidate.screens) == 1
        if candidate.standing == "proposed" or is_revived:
            candidate.standing = "screening"
            campaign.undecided[candidate.id] = candidate


@note.register
def _(event: events.RunBlended, campaign: Campaign) -> None:
    run = campaign.runs[event.run]
    campaign.candidates[run.candidate].conflicts.update(set(run.riders) - set(event.riders))
    del campaign.runs_by_key[run.spec.key]
    run.spec = run.spec.model_copy(update={"commit": event.commit})
    run.holds, run.riders, run.is_ready = run.holds.union(event.riders), event.riders, True
    campaign.runs_by_key[run.spec.key] = run
    campaign.commits.append(event.commit)


@note.register
def _(event: events.RunGlimpsed, campaign: Campaign) -> None:
    campaign.runs[event.run].glimpse = event.value


@note.register
def _(event: events.RunAdmitted, campaign: Campaign) -> None:
    run = _run(campaign, event.run)
    run.attempt += 1
    run.admission, run.submission, run.observed = event, None, None
    if not any(receipt.started for receipt in run.earlier):  # or it stays where its checkpoint is
        run.placement = run.original.placement if run.original else None
    run.since = run.admitted_at = campaign.admitted_at = campaign.updated_at
    campaign.spent.runs += run.attempt == 1


@note.register
def _(event: events.RunPlaced, campaign: Campaign) -> None:
    run = _run(campaign, event.run)
    run.placement, run.pending_reason = event, ""
    if run.is_compared:
        campaign.hardware = event.hardware


@note.register
def _(event: events.RunSubmitted, campaign: Campaign) -> None:
    _run(campaign, event.run).submission = event


@note.register
def _(event: events.RunProgressed, campaign: Campaign) -> None:
    run = _run(campaign, event.run)
    if event.running != run.running:
        run.since = campaign.updated_at
    run.running, run.pending_reason = event.running, event.reason


@note.register
def _(event: events.CancelRequested, campaign: Campaign) -> None:
    run = _run(campaign, event.run)
    run.cancelling, run.stopped_early = True, event.early


@note.register
def _(event: events.RunEnded, campaign: Campaign) -> None:
    run = _run(campaign, event.run)
    run.admission, run.running, run.pending_reason, run.since = None, False, "", campaign.updated_at
    campaign.spent.cost += event.receipt.cost
    if event.again:
        run.earlier.append(event.receipt)
        return
    run.receipt = event.receipt
    del campaign.open_runs[run.id]
    if run.complete and run.purpose in ("baseline", "pilot", "screen") and not run.original:
        (campaign.piloted if run.purpose == "pilot" else campaign.screened).append(run)
    if artifact := event.receipt.artifact:
        campaign.artifacts[artifact.name] = artifact
    campaign.news |= run.purpose in ("smoke", "task", "probe") or bool(run.stopped_by)


@note.register
def _(event: reruns.RerunPlanned, campaign: Campaign) -> None:
    wanted = {name for part in event.parts for name in part.numbers}
    originals = [name for name in campaign.runs if name in wanted]
    campaign.rerun = reruns.Rerun(len(campaign.reruns) + 1, event, campaign.updated_at, originals)
    campaign.reruns.append(campaign.rerun)


@note.register
def _(event: reruns.RunRepeated, campaign: Campaign) -> None:
    assert campaign.rerun
    old = campaign.runs[event.original]
    spec = old.spec.model_copy(update={"rerun": campaign.rerun.number, "publish": ""})
    run = Run(event.run, old.candidate, old.purpose, spec, campaign.updated_at, old.name, old.serves, old.refines)
    run.instruments, run.baseline, run.is_timed, run.original = old.instruments, old.baseline, old.is_timed, old
    campaign.rerun.runs[old.id] = campaign.open_runs[run.id] = run


@note.register
def _(event: reruns.RerunStopped, campaign: Campaign) -> None:
    assert campaign.rerun
    campaign.rerun.stopped, campaign.pause = event, None


@note.register
def _(event: reruns.RerunEnded, campaign: Campaign) -> None:
    assert campaign.rerun
    campaign.rerun.ended, campaign.rerun.ended_seq, campaign.rerun = event, campaign.seq, None
