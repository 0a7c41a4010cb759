"""Brings a job's files back, each checked against a hash that was taken on the cluster. The job is not trusted."""

import asyncio
import hashlib
import io
import os
import re
import shlex
import tarfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cluster_runner.ssh.link import TRANSFER_TIMEOUT
from cluster_runner.ssh.remote import Remote

MOST_BYTES, MOST_FILES = 100 << 20, 10_000  # for one job
MOST_NAMED = 200  # of the files that stay
MOST_HASHED_BYTES, DEEPEST = 64 << 30, 40  # of one job's outputs, wherever they lie; folders within folders
LOG_BYTES = 4 << 20  # of a longer log, only this much of its end comes back
TRIES = 3


@dataclass(frozen=True)
class Left:
    """A file that stays on the cluster."""

    name: str
    sha256: str
    size: int


@dataclass(frozen=True)
class Fetched:
    left: tuple[Left, ...] = ()
    unnamed: int = 0  # how many more stay


async def fetch(remote: Remote, folder: Path, logs: Sequence[str], outputs: Sequence[str]) -> Fetched:
    """Copies regular files into the folder's mirror, in the order given. An output may be a folder."""
    for _ in range(TRIES):
        if fetched := await _attempt(remote, folder, logs, outputs):
            return fetched
    way_out = "Stop whatever still writes there."
    raise OSError(f"the files in {remote.link.host}:{folder} did not match their hashes. {way_out}")


async def _attempt(remote: Remote, folder: Path, logs: Sequence[str], outputs: Sequence[str]) -> Fetched | None:
    async def there(script: str, names: Iterable[str] = ()) -> bytes:
        listed = b"".join(os.fsencode(name) + b"\0" for name in names)
        script = f"export LC_ALL=C; cd {shlex.quote(str(folder))} || exit\n{script}"
        return await remote.link.output(script, listed, TRANSFER_TIMEOUT)

    sizes, count = _sizes(await there(_listing(logs, outputs)))
    taken, staying, room = dict[str, str](), list[str](), MOST_BYTES  # taken: from its name there to its name here
    for name, size in sizes.items():
        if name in logs and size > LOG_BYTES:
            taken[f"{name}.end"] = name
            staying.append(name)
        elif size <= room:
            taken[name], room = name, room - size
        else:
            staying.append(name)
    if not sizes:
        return Fetched((), count)
    named = _within(MOST_HASHED_BYTES, {name: sizes[name] for name in staying})[:MOST_NAMED]
    listing = os.fsdecode(await there("xargs -0 sha256sum --; true", [*taken, *named]))
    hashes = {line[66:]: line[:64] for line in listing.split("\n")}
    pack = f"tar -cf - --null -T - | head -c {2 * MOST_BYTES + len(logs) * LOG_BYTES + 4096 * MOST_FILES} | gzip -1"
    packed = await there(pack, taken) if taken else b""
    if taken and not await asyncio.to_thread(_unpack, packed, taken, hashes, remote.mirrored(folder)):
        return None
    left = tuple(Left(name, hashes[name], sizes[name]) for name in named if name in hashes)
    return Fetched(left, max(0, count - len({*taken.values(), *(one.name for one in left)})))


def _within(room: int, sizes: dict[str, int]) -> list[str]:
    fitting = []
    for name, size in sizes.items():
        if size <= room:
            fitting.append(name)
            room -= size
    return fitting


def _listing(logs: Sequence[str], outputs: Sequence[str]) -> str:
    """Prints how many files there are, then `SIZE NAME` for those with plain names. No link is followed."""
    folders = [name for name in outputs if not any(name.startswith(f"{other}/") for other in outputs)]
    return f"""for log in {shlex.join(logs)}; do
            if [ -f $log ] && [ ! -L $log ] && [ $(wc -c <$log) -gt {LOG_BYTES} ]; then
                rm -f $log.end && tail -c {LOG_BYTES} $log >$log.end || exit
            fi
        done
        exec 2>/dev/null
        direct() {{ for name; do [ "$(readlink -f $name)" != "$(pwd -P)/$name" ] || echo $name; done; echo /dev/null; }}
        find $(direct {shlex.join([*logs, *folders])}) -maxdepth {DEEPEST} -type f -print0 | tr -cd '\\000' | wc -c
        find $(direct {shlex.join([*logs, *outputs])}) -maxdepth {DEEPEST} -type f ! -path '*[[:cntrl:]\\\\]*' \\
            -exec wc -c {{}} + | head -n {MOST_FILES}"""


def _sizes(listing: bytes) -> tuple[dict[str, int], int]:
    count, _, rest = os.fsdecode(listing).partition("\n")
    rows = re.findall(r"^ *(\d+) ([^/\n].*)$", rest, re.MULTILINE)
    return {name: int(size) for size, name in rows if name != "total" and ".." not in name.split("/")}, int(count or 0)


def _unpack(packed: bytes, taken: dict[str, str], hashes: dict[str, str], mirror: Path) -> bool:
    """Writes only what was asked for, as plain files, whatever the archive holds."""
    try:
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            members = {member.name: member for member in archive if member.isfile() or member.islnk()}
            for name, target in taken.items():
                file = archive.extractfile(members[name])
                content = file.read(MOST_BYTES + 1) if file else b""
                if hashlib.sha256(content).hexdigest() != hashes[name]:
                    return False
                (mirror / target).parent.mkdir(parents=True, exist_ok=True)
                (mirror / target).write_bytes(content)
    except (tarfile.TarError, KeyError, EOFError):
        return False
    return True
