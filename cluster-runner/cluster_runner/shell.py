"""Where a scheduler's commands run: on this machine, or over SSH (`ssh.remote`)."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from cluster_runner import process


class Shell(Protocol):
    async def user_id(self) -> int: ...

    async def run(self, argv: Sequence[str], kept: Collection[str], fixed: Mapping[str, str]) -> process.Reply:
        """Runs it at most once, with the `kept` ones of the account's variables and the `fixed` ones.

        Raises ConnectionError if the answer was lost, and so it may or may not have run.
        """


class LocalShell:
    async def user_id(self) -> int:
        return os.getuid()

    async def run(self, argv: Sequence[str], kept: Collection[str], fixed: Mapping[str, str]) -> process.Reply:
        return await process.run(argv, {name: os.environ[name] for name in kept if name in os.environ} | dict(fixed))


HERE = LocalShell()
