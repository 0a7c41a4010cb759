"""A campaign's record: one folder, which is also what its branch holds."""

import time
from collections.abc import Callable
from pathlib import Path

from labhand.record import events, fold
from labhand.record.layout import EVENTS
from labhand.record.state import Campaign
from labhand.store import files, journal
from labhand.store.redaction import Redactor


def load(folder: Path) -> Campaign | None:
    entries = journal.read(folder / EVENTS)
    try:
        return fold.fold(entries) if entries else None
    except Exception as error:  # each line is an event, so one was changed: it names a run that never was, say
        message = f"{folder / EVENTS}: its events do not fit together ({error!r}). Restore the files from a copy."
        raise journal.DamagedRecord(message) from error


class Record:
    """The writing side. `campaign` is always the fold of what has been written."""

    def __init__(self, folder: Path, campaign: Campaign, redact: Redactor, clock: Callable[[], float] = time.time):
        self.folder, self.campaign, self.redact, self.clock = folder, campaign, redact, clock
        self._journal = journal.Journal(folder / EVENTS, redact)

    @classmethod
    def open(cls, folder: Path, opened: events.Opened, redact: Redactor) -> "Record":
        writer, now = journal.Journal(folder / EVENTS, redact), time.time()
        written = writer.append(1, now, opened)
        writer.sync()
        assert isinstance(written, events.Opened)
        return cls(folder, fold.begin(written, now), redact)

    def append(self, event: events.Event) -> None:
        now = self.clock()
        fold.apply(self.campaign, self._journal.append(self.campaign.seq + 1, now, event), now)

    def sync(self) -> None:
        self._journal.sync()

    def write(self, path: str, text: str) -> None:
        files.replace(self.folder / path, self.redact(text))

    def keep(self, path: str, content: bytes) -> None:
        """Keeps an output byte for byte, so that it matches its hash, or not at all if it holds a secret."""
        text = content.decode(errors="replace")
        if self.redact(text) == text:
            files.replace(self.folder / path, content)
