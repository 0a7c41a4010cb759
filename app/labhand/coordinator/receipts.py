"""Makes a receipt of what a job left behind. The job is not trusted: only its regular files are read, within bounds."""

import asyncio
import hashlib
import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cluster_runner import digest as digests
from cluster_runner import logs
from cluster_runner.job import Outcome, log_path
from cluster_runner.ssh.fetching import DEEPEST, MOST_HASHED_BYTES, Fetched
from labhand.coordinator import artifacts, jobs, segments, supplies, tracking
from labhand.coordinator.attempt import PROGRESS, RESULTS, STAGES, Attempt
from labhand.coordinator.workplace import Workplace
from labhand.reading.quantities import format_duration
from labhand.record.layout import run_folder
from labhand.record.state import Run
from labhand.record.values import BASELINE, Output, Receipt
from labhand.rules import budget, results
from labhand.store import files

MOST_RESULTS_BYTES = 1 << 20
MOST_OUTPUTS = 200  # hashed and listed
KEPT_FILE_BYTES, KEPT_RUN_BYTES, KEPT_LOG_BYTES = 200_000, 500_000, 16_000  # copied into the record
PATTERN_BYTES = 4 << 20
TAIL_BYTES = 2000

_SUBJECTS = {"run": "its command", "checks": "a check", "score": "the scorer", artifacts.STAGE: "publishing"}


async def collect(attempt: Attempt, outcome: Outcome, fetched: Fetched) -> Receipt:
    receipt = await segments.judged(attempt, outcome, await asyncio.to_thread(_read, attempt, outcome, fetched))
    submitted = attempt.run.submission.model_dump(exclude={"type", "run"}) if attempt.run.submission else {}
    return receipt.model_copy(update={**submitted, "unsynced": await tracking.upload(attempt)})


def _read(there: Attempt, outcome: Outcome, fetched: Fetched) -> Receipt:
    place, run, attempt, site = there.place, there.run, there.here, there.access.site
    assert run.admission
    brief, last = place.campaign.brief, outcome.stages[-1] if outcome.stages else None
    stage, seconds = last.name if last else "run", outcome.stages[0].seconds if outcome.stages else 0
    problem, metrics = _problem(outcome, there), {}
    _gather_results(attempt)
    if not problem:
        stage = "score" if "score" in attempt.commands else "run"
        try:
            metrics = _metrics(attempt, stage, run.seconds_done + seconds)
        except results.Incomplete as incomplete:
            problem = str(incomplete)
    outputs, unlisted = _outputs(there, fetched)
    place.record.write(f"{run_folder(run.id)}/log.txt", logs.tail(log_path(attempt.folder, "run"), KEPT_LOG_BYTES))
    may_quote_held_out = stage == "score" and brief.held_out and (run.candidate != BASELINE or bool(run.serves))
    if problem and may_quote_held_out:
        problem = "the scorer gave no result"
    held, is_cache = outcome.held_seconds, site.ssh and place.campaign.opened.origin.issue
    given = [path for ran in outcome.stages for path in there.inputs(ran.name)]
    return Receipt(
        status=outcome.ending if outcome.ending in ("lost", "cancelled") else "incomplete" if problem else "complete",
        problem=problem,
        metrics=metrics,
        exit_status=last.exit_status if last else None,
        cluster=site.name,
        job=outcome.job,  # for one whose submission was never recorded
        machine=outcome.machine,
        cpu=outcome.hardware.cpu,
        gpu=outcome.hardware.gpu,
        toolshed=supplies.used(place.campaign, given, site.name) if last else (),
        started=outcome.started,
        ended=outcome.ended,
        seconds=seconds if last else None,
        cost=run.admission.reservation if held is None else budget.cost_of(run.spec.resources, held),
        folder=f"{site.ssh}:{there.folder}" if is_cache else str(attempt.folder),
        outputs=outputs,
        unlisted_outputs=unlisted,
        log_tail=logs.tail(log_path(attempt.folder, stage), TAIL_BYTES) if problem and not may_quote_held_out else "",
        artifact=None if problem else artifacts.published(there),
    )


def digest(place: Workplace, run: Run) -> digests.Digest:
    """Of the run's own log, or that of a check that failed. Never the scorer's, which may quote held-out data."""
    attempt, receipt = Attempt.of(place, run).here, run.receipt
    log, checks, score = (log_path(attempt.folder, stage) for stage in ("run", "checks", "score"))
    if receipt and receipt.exit_status and checks.exists() and not score.exists():
        log = checks
    elif receipt and not log.exists():  # the cluster's storage has lost it
        log = place.record.folder / run_folder(run.id) / "log.txt"
    found = digests.read(log, attempt.out("run") / PROGRESS)
    # With no job, the receipt holds why the environment could not be built.
    return replace(found, last_lines=receipt.log_tail) if receipt and not receipt.folder else found


def _problem(outcome: Outcome, attempt: Attempt) -> str:
    final_stage = artifacts.STAGE if attempt.run.spec.publish else list(attempt.commands)[-1]
    detail = f" ({outcome.detail})" if outcome.detail else ""
    match outcome.ending:
        case "exited":
            last = outcome.stages[-1] if outcome.stages else None
            if not last or last.exit_status is None or (last.exit_status == 0 and last.name != final_stage):
                return f"its job was killed{detail}"
            return "" if last.exit_status == 0 else f"{_SUBJECTS[last.name]} exited with status {last.exit_status}"
        case "timeout":
            return (
                f"it passed its time limit of {format_duration(attempt.run.seconds_done + jobs.size_of(attempt).time)}"
            )
        case "out-of-memory":
            return "it ran out of memory"
        case "cancelled":
            return f"it was cancelled{detail}"
        case "lost":
            return f"the machine lost it{detail}"
        case "rejected":
            return f"the scheduler refused it{detail}"


def _gather_results(attempt: Attempt) -> None:
    """A results.json in the working folder counts as an output."""
    for stage in ("run", "score"):
        source, target = attempt.tree(stage) / RESULTS, attempt.out(stage) / RESULTS
        is_free = not os.path.lexists(target) and os.access(target.parent, os.W_OK) and _is_inside(attempt, target)
        if _is_readable_file(attempt, source) and is_free:
            with source.open("rb") as file:
                files.replace(target, file.read(MOST_RESULTS_BYTES + 1))


def _metrics(attempt: Attempt, stage: str, seconds: float) -> dict[str, float]:
    brief, file, content = attempt.place.campaign.brief, attempt.out(stage) / RESULTS, None
    if _is_readable_file(attempt, file):
        if file.stat().st_size <= MOST_RESULTS_BYTES:
            content = file.read_bytes()
        elif brief.metric:
            raise results.Incomplete("results.json is larger than 1 MB. Keep only the numbers in it")
    log = logs.tail(log_path(attempt.folder, stage), PATTERN_BYTES) if brief.metric and brief.metric.pattern else ""
    return results.metrics(brief, content, log, seconds)


def _outputs(there: Attempt, fetched: Fetched) -> tuple[tuple[Output, ...], int]:
    place, run, attempt = there.place, there.run, there.here
    outputs, unlisted, room, to_hash = list[Output](), fetched.unnamed, KEPT_RUN_BYTES, MOST_HASHED_BYTES
    address = f"{there.access.site.ssh}:{there.folder}"
    left = {
        one.name: Output(path=one.name, sha256=one.sha256, size=one.size, left_at=f"{address}/{one.name}")
        for one in fetched.left
        if one.name.isprintable()
    }
    unlisted += len(fetched.left) - len(left)
    for name, file in _files(attempt):
        if name in left:
            continue  # only the end of this log is here
        if len(outputs) >= MOST_OUTPUTS or not name.isprintable() or (size := file.stat().st_size) > to_hash:
            unlisted += 1
            continue
        to_hash -= size
        with file.open("rb") as opened:
            output = Output(path=name, sha256=hashlib.file_digest(opened, "sha256").hexdigest(), size=opened.tell())
        outputs.append(output)
        secret = name.startswith("score/") and place.campaign.brief.held_out and name != f"score/out/{RESULTS}"
        hidden = any(part.startswith(".") for part in Path(name).parts)  # .git and its like do not belong in a branch
        if "/out/" in name and output.size <= min(room, KEPT_FILE_BYTES) and not (secret or hidden):
            room -= output.size
            place.record.keep(f"{run_folder(run.id)}/{name}", file.read_bytes())
    return (*outputs, *left.values()), unlisted


def _files(attempt: Attempt) -> Iterator[tuple[str, Path]]:
    """Logs and results first, so that a flood of other outputs cannot push them off the list."""
    first = [log_path(attempt.folder, stage) for stage in STAGES] + [attempt.out(stage) / RESULTS for stage in STAGES]
    rest = (file for stage in ("run", "score") for file in _walk(attempt.out(stage)) if file not in first)
    for file in itertools.chain(first, rest):
        if _is_readable_file(attempt, file):
            yield str(file.relative_to(attempt.folder)), file


def _walk(top: Path) -> Iterator[Path]:
    for folder, below, names in () if top.is_symlink() else os.walk(top):
        if len(Path(folder).relative_to(top).parts) + 1 >= DEEPEST:
            below.clear()
        yield from (Path(folder, name) for name in sorted(names))


def _is_readable_file(attempt: Attempt, path: Path) -> bool:
    return os.access(path, os.R_OK) and _is_inside(attempt, path) and path.is_file()


def _is_inside(attempt: Attempt, path: Path) -> bool:
    """With no link on the way from the attempt's folder. Only a sandbox keeps a job from replacing $LABHAND_OUT."""
    return Path(os.path.realpath(path)) == attempt.folder.resolve() / path.relative_to(attempt.folder)
