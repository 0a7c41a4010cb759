"""The ledger's file, beside the campaigns on the cluster's storage."""

import time
from pathlib import Path

from pydantic import ValidationError

from labhand.record.ledger import Ledger
from labhand.store import files
from labhand.store.journal import DamagedRecord

NAME = "ledger.json"


class LedgerFile:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / NAME
        self.ledger = Ledger(created_at=time.time())
        self._written = ""
        if self.path.exists():
            self.load(self.path)

    def load(self, path: Path) -> None:
        try:
            self.ledger = Ledger.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise DamagedRecord(
                f"{path}: this is not a ledger. Delete it, and it is restored from its branch."
            ) from error
        if self.ledger.v > 1:
            raise DamagedRecord(f"{path}: a newer labhand wrote this ledger. Upgrade labhand to open it.")
        self._written = self.ledger.model_dump_json(indent=1) if path == self.path else ""

    def save(self) -> None:
        """Durable when it returns. It writes only what has changed."""
        if self.ledger.model_dump_json(indent=1) != self._written:
            self.ledger.seq += 1
            text = self.ledger.model_dump_json(indent=1)
            files.replace(self.path, text)
            files.sync(self.path)
            files.sync(self.folder)
            self._written = text
