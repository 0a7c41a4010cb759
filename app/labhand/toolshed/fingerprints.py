"""The hash of a set of files, and a stamp of their sizes and times that says cheaply whether it still holds."""

from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from cluster_runner.environment.host import Host
from labhand.record.values import Value

WHOLE = (".",)

# Patterns are left unquoted for the shell to expand, so the manifest allows only harmless characters in them.
_FUNCTIONS = r"""export LC_ALL=C
if [ -d "$top" ]; then cd "$top" || exit; set -- {patterns}; else set -- "$top"; fi
stamp() {{ find -L "$@" -type f -printf '%p %s %Ts\0' | sort -z | sha256sum | cut -c -64; }}
"""
_TAKE = r"""
find -L "$@" ! -readable -printf '%p cannot be read.\n' -quit 2>&1 | head -n 1 | grep . >&2 && exit 1
files=$(find -L "$@" -type f -printf . | wc -c) before=$(stamp "$@")
[ "$files" -gt 0 ] || { echo 'It holds no file.' >&2; exit 1; }
if [ -d "$top" ]; then hash=$(find -L "$@" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
else hash=$(sha256sum <"$top"); fi
[ "$(stamp "$@")" = "$before" ] || { echo 'It changed while it was read.' >&2; exit 1; }
echo "${hash%% *} $before $files"
"""


class Fingerprint(Value):
    patterns: tuple[str, ...]
    sha256: str  # of a file; or as for an artifact, of the sorted list of the files' hashes and names
    stamp: str
    files: int


class Unreadable(Exception):
    pass


async def take(host: Host, top: Path, patterns: Sequence[str]) -> Fingerprint:
    """Reads every byte."""
    answer = await host.run(_start(top, patterns) + _TAKE)
    if answer.status:
        raise Unreadable(f"{top} cannot be hashed. {answer.err.strip()[-300:]}")
    sha256, stamp, files = answer.out.decode().split()
    return Fingerprint(patterns=tuple(patterns), sha256=sha256, stamp=stamp, files=int(files))


def is_unchanged(top: Path, fingerprint: Fingerprint) -> str:
    """A shell test."""
    return f'(\n{_start(top, fingerprint.patterns)}[ "$(stamp "$@")" = {fingerprint.stamp} ]\n) 2>/dev/null'


def _start(top: Path, patterns: Sequence[str]) -> str:
    return f"top={quote(str(top))}\n{_FUNCTIONS.format(patterns=' '.join(patterns))}"
