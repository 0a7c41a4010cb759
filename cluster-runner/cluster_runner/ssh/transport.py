"""What carries a command to a host, and the two ways in which that fails."""

import os
from typing import Protocol


class Cut(ConnectionError):
    """No whole answer came. Trying again may help."""


class NeedsPerson(ConnectionError):
    """Logging in cannot work until someone acts, and more tries could lock the account."""


class Transport(Protocol):
    async def exchange(self, command: str, stdin: bytes) -> tuple[bytes, bytes]:
        """Standard output and standard error, as far as they came."""

    async def close(self) -> None: ...


def config_file() -> str | None:
    """The file that stands in for ~/.ssh/config."""
    return os.environ.get("LABHAND_SSH_CONFIG") or None
