"""One file, here or over SSH, read in parts. Only a regular file is opened, and not through a link."""

import asyncio
import base64
import hashlib
import io
import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cluster_runner import digest
from cluster_runner.ssh.link import Link
from labhand.agents.excerpts import Span
from labhand.coordinator.access import Access
from labhand.coordinator.storage import line

MOST_SECONDS = 100  # for one command on a cluster
_DD_FLAGS = "iflag=nofollow,nonblock,skip_bytes,count_bytes"
_LAST = f"""last() {{
    {{ [ -f "$1" ] && size=$(stat -c %s "$1") &&
        dd "if=$1" {_DD_FLAGS} skip=$((size > $2 ? size - $2 : 0)) count=$2; }} |
        base64 -w 0
    echo
}} 2>/dev/null
"""


class StoredFile(Protocol):
    async def size(self) -> int | None:
        """None unless it is a regular file."""

    async def sha256(self) -> str: ...

    async def read(self, spans: Sequence[Span]) -> list[bytes]: ...


def on(access: Access, path: Path) -> StoredFile:
    return RemoteFile(access.remote.link, path) if access.remote else LocalFile(path)


async def tails(access: Access, paths: Sequence[Path], most: int) -> list[bytes]:
    """The whole lines in the last `most` bytes of each, with one command. What is no regular file counts as empty."""
    if access.remote:
        calls = "".join(f"{line('last', path, str(most))}\n" for path in paths)
        script = _LAST + calls
        ends = [base64.b64decode(part) for part in (await access.remote.link.output(script)).split(b"\n")[:-1]]
    else:
        ends = await asyncio.to_thread(lambda: [digest.ends(path, 0, most)[2] for path in paths])
    return [
        end[end.find(b"\n") + 1 if len(end) >= most else 0 : max(end.rfind(b"\n"), end.rfind(b"\r")) + 1]
        for end in ends
    ]


@dataclass(frozen=True)
class LocalFile:
    path: Path

    async def size(self) -> int | None:
        try:
            status = await asyncio.to_thread(self.path.lstat)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_size if stat.S_ISREG(status.st_mode) else None

    async def sha256(self) -> str:
        def hashed() -> str:
            with self._open() as file:
                return hashlib.file_digest(file, "sha256").hexdigest()

        return await asyncio.to_thread(hashed)

    async def read(self, spans: Sequence[Span]) -> list[bytes]:
        def parts() -> list[bytes]:
            with self._open() as file:
                return [os.pread(file.fileno(), end - start, start) for start, end in spans]

        return await asyncio.to_thread(parts)

    def _open(self) -> io.FileIO:
        """A running job may have put something else there since it was looked at."""
        return io.FileIO(os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK))


@dataclass(frozen=True)
class RemoteFile:
    link: Link
    path: Path

    async def size(self) -> int | None:
        path = line(self.path)
        size = await self.link.output(f"[ -L {path} ] || [ ! -f {path} ] || stat -c %s {path}")
        return int(size) if size else None

    async def sha256(self) -> str:
        return (await self.link.output(f"{self._opened} && {self._dd} | sha256sum"))[:64].decode()

    async def read(self, spans: Sequence[Span]) -> list[bytes]:
        parts = "".join(f"part {start} {end - start}\n" for start, end in spans)
        script = f"{self._opened} || exit\npart() {{ {self._dd} skip=$1 count=$2 | base64 -w 0; echo; }}\n{parts}"
        return [base64.b64decode(part) for part in (await self.link.output(script)).split(b"\n")[:-1]]

    @property
    def _dd(self) -> str:
        return line("timeout", str(MOST_SECONDS), "dd", f"if={self.path}", _DD_FLAGS, "bs=1M", "status=none")

    @property
    def _opened(self) -> str:
        """Fails if it cannot be, which a pipe would hide."""
        return f"{self._dd} count=0"
