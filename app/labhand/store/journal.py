"""The journal: append-only events as JSON Lines, in segments so that a push sends little."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from labhand.reading.problems import Fault
from labhand.record.events import FORMAT, Entry, Event
from labhand.store import files
from labhand.store.redaction import Redactor

SEGMENT = 1000  # events


class DamagedRecord(Fault):
    pass


def read(folder: Path) -> list[Entry]:
    """Safe beside a writer. A last line without its newline was never acted on, so it is left out."""
    entries: list[Entry] = []
    for place, line in _lines(folder):
        try:
            entry = Entry.model_validate_json(line)
        except ValidationError as error:
            raise DamagedRecord(f"{place}: {_why_unreadable(line)}") from error
        if entry.v > FORMAT:
            raise DamagedRecord(f"{place}: {_why_unreadable(line)}")
        if entry.seq != len(entries) + 1 or (entry.seq == 1) != (entry.event.type == "opened"):
            raise DamagedRecord(f"{place}: event {len(entries) + 1} should be here. Restore the file from a copy.")
        entries.append(entry)
    return entries


class Journal:
    """The one writer, who holds the lease."""

    def __init__(self, folder: Path, redact: Redactor) -> None:
        self._folder, self._redact = folder, redact
        self._unsynced: set[Path] = set()
        folder.mkdir(parents=True, exist_ok=True)
        for segment in sorted(folder.glob("*.jsonl"))[-1:]:
            os.truncate(segment, segment.read_bytes().rfind(b"\n") + 1)
            self._unsynced |= {segment, folder}  # the last writer may have died before it synced them

    def append(self, seq: int, at: float, event: Event) -> Event:
        """Returns the event as it was written, which is without its secrets."""
        line = Entry(v=FORMAT, seq=seq, at=at, event=event).model_dump_json()
        if (clean := self._redact(line)) != line:
            event = Entry.model_validate_json(clean).event
        segment = self._folder / f"{(seq - 1) // SEGMENT:06}.jsonl"
        size = segment.stat().st_size if segment.exists() else 0
        try:
            with segment.open("ab") as file:
                file.write(clean.encode() + b"\n")
        except OSError:  # a full disk: half a line must not stay in front of the next
            os.truncate(segment, size)
            raise
        self._unsynced |= {segment} if size else {segment, self._folder}
        return event

    def sync(self) -> None:
        for path in self._unsynced:
            files.sync(path)
        self._unsynced.clear()


def _lines(folder: Path) -> Iterator[tuple[str, bytes]]:
    for segment in sorted(folder.glob("*.jsonl")):
        for number, line in enumerate(segment.read_bytes().split(b"\n")[:-1], 1):
            yield f"{segment}:{number}", line


def _why_unreadable(line: bytes) -> str:
    try:
        newer = json.loads(line)["v"] > FORMAT
    except (ValueError, KeyError, TypeError):
        newer = False
    if newer:
        return "a newer labhand wrote this record. Upgrade labhand to open it."
    return "this is not an event. Restore the file from a copy."
