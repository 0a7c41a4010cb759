"""Files against their receipts' hashes, and each receipt's metrics against those files."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from cluster_runner import logs
from labhand.coordinator.attempt import RESULTS, is_scored
from labhand.coordinator.receipts import KEPT_LOG_BYTES, MOST_RESULTS_BYTES, PATTERN_BYTES
from labhand.record.layout import run_folder
from labhand.record.state import Campaign, Run
from labhand.record.values import Artifact, Receipt
from labhand.rules import results
from labhand.verification.report import Report, Tally
from labhand.verification.subject import Subject

PAGE, LOG = "README.md", "log.txt"
_ESCAPES = {b"\\": b"\\\\", b"\n": b"\\n", b"\r": b"\\r"}  # of sha256sum


def every_run(campaign: Campaign) -> Iterator[Run]:
    yield from campaign.runs.values()
    yield from (run for rerun in campaign.reruns for run in rerun.runs.values())


def check(subject: Subject, campaign: Campaign, report: Report) -> None:
    hashes, artifacts = report["hashes"], set(campaign.opened.artifacts)
    for run in every_run(campaign):
        if receipt := run.receipt:
            artifacts |= {receipt.artifact} if receipt.artifact else set()
            sound = _check_files(subject, campaign, run, receipt, hashes)
            if run.complete:
                _check_metrics(campaign, run, receipt, sound, report["metrics"])
    for artifact in artifacts:
        _check_artifact(artifact, hashes)
    _check_toolshed(subject, campaign, hashes)
    known = {run.id for run in every_run(campaign)}
    for folder in sorted(subject.record.glob("runs/*/r*")):
        if folder.name not in known:
            hashes.note(str(folder.relative_to(subject.record)), "the journal has no such run")


def _check_files(subject: Subject, campaign: Campaign, run: Run, receipt: Receipt, tally: Tally) -> dict[str, Path]:
    """Returns a file for each output that has one with the right hash."""
    place, listed, sound = run_folder(run.id), {output.path: output for output in receipt.outputs}, dict[str, Path]()
    kept, whole = subject.record / place, _whole_folder(subject, campaign, receipt)
    copies = {name: (f"{place}/{name}", kept / name) for name in _files_in(kept) if name not in (PAGE, LOG)}
    if _is_whole_log(kept / LOG, receipt):
        copies["run.log"] = (f"{place}/{LOG}", kept / LOG)
    for name in copies.keys() - listed.keys():
        earlier = {one.sha256 for attempt in run.earlier for one in attempt.outputs if one.path == name}
        tally.note(copies[name][0], None if _hash(kept / name) in earlier else f"{run.id}'s receipt does not list it")
    for name, output in listed.items():
        found = [copies[name]] if name in copies else []
        if whole and not output.left_at and (file := whole / name).is_file():
            found.append((str(file), file))
        if not found:
            tally.not_checked["outputs that are not at hand"] += 1
        for where, file in found:
            if (sha256 := _hash(file)) == output.sha256:
                sound[name] = file
            elif any((one.path, one.sha256) == (name, sha256) for attempt in run.earlier for one in attempt.outputs):
                tally.not_checked["copies that are from an earlier attempt"] += 1
                continue
            tally.note(where, None if sha256 == output.sha256 else f"it does not have the hash in {run.id}'s receipt")
    if unlisted := receipt.unlisted_outputs:
        tally.not_checked["outputs that no receipt lists"] += unlisted
    return sound


def _whole_folder(subject: Subject, campaign: Campaign, receipt: Receipt) -> Path | None:
    """A state folder may have been moved or copied since."""
    named = Path(receipt.folder)
    beside = [subject.state.path / "runs" / campaign.opened.id / named.name] if subject.state else []
    return next((one for one in (*beside, named) if named.is_absolute() and os.access(one, os.X_OK)), None)


def _is_whole_log(copy: Path, receipt: Receipt) -> bool:
    """The record has only the end of a long log, without its secrets, and as UTF-8."""
    is_short = any(one.path == "run.log" and one.size <= KEPT_LOG_BYTES for one in receipt.outputs)
    text = copy.read_text(errors="replace") if is_short and copy.is_file() else None
    return text is not None and "[redacted]" not in text and "\ufffd" not in text


def _check_metrics(campaign: Campaign, run: Run, receipt: Receipt, sound: dict[str, Path], tally: Tally) -> None:
    brief = campaign.brief
    stage = "score" if is_scored(brief, run) else "run"
    source, log = f"{stage}/out/{RESULTS}", ""
    has_results = any(one.path == source and one.size <= MOST_RESULTS_BYTES for one in receipt.outputs)
    is_at_hand = source in sound or not has_results
    if brief.metric and brief.metric.pattern:
        is_at_hand &= (whole_log := f"{stage}.log") in sound
        log = logs.tail(sound[whole_log], PATTERN_BYTES) if is_at_hand else ""
    if not is_at_hand:
        tally.not_checked["receipts whose results.json or log is absent or changed"] += 1
        return
    place, content = f"{run.id}'s receipt", sound[source].read_bytes() if has_results else None
    try:
        found = results.metrics(brief, content, log, run.seconds_done + (receipt.seconds or 0))
    except results.Incomplete as incomplete:
        tally.note(place, f"it says complete, but {incomplete}")
        return
    wrong = next((name for name in (*receipt.metrics, *found) if receipt.metrics.get(name) != found.get(name)), None)
    tally.note(place, wrong and f"it has {wrong} {receipt.metrics.get(wrong)}, and the run gave {found.get(wrong)}")


def _check_toolshed(subject: Subject, campaign: Campaign, tally: Tally) -> None:
    for answer in campaign.toolshed.consulted:
        is_sound = _hash(subject.record / answer.path) == answer.sha256
        tally.note(answer.path, None if is_sound else f"it is not what {answer.source} returned in turn {answer.turn}")
    pinned = {(one.name, name): copy.identity for one in campaign.opened.supplies for name, copy in one.copies.items()}
    for run, receipt in ((run, run.receipt) for run in every_run(campaign) if run.receipt):
        for used in receipt.toolshed:
            is_sound = pinned.get((used.name, receipt.cluster)) == used.identity
            tally.note(f"{run.id}'s receipt", None if is_sound else f"its {used.name} is not the campaign's")


def _check_artifact(artifact: Artifact, tally: Tally) -> None:
    if not os.access(folder := Path(artifact.path), os.R_OK | os.X_OK):
        tally.not_checked["artifacts that are not at hand"] += 1
        return
    manifest = hashlib.sha256()
    for name in sorted(map(os.fsencode, _files_in(folder))):
        shown = name
        for plain, escaped in _ESCAPES.items():
            shown = shown.replace(plain, escaped)
        manifest.update(b"\\" * (shown != name) + _hash(folder / os.fsdecode(name)).encode() + b"  ./" + shown + b"\n")
    is_sound = manifest.hexdigest() == artifact.sha256
    tally.note(artifact.path, None if is_sound else f"its files do not have the hash of artifact {artifact.name}")


def _files_in(top: Path) -> Iterator[str]:
    start = len(str(top)) + 1
    return (f"{folder}/{name}"[start:] for folder, _, names in os.walk(top) for name in names)


def _hash(file: Path) -> str:
    """Of a link or a special file there is none, as no receipt lists one."""
    if file.is_symlink() or not file.is_file():
        return ""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
