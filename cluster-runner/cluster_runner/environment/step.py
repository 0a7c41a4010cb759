"""A command that runs on the host, in the sandbox and as a rule with the network: a build, a set-up, an upload."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cluster_runner.environment.host import Host
from cluster_runner.environment.model import TAIL, Environment
from cluster_runner.sandbox import Mount, Sandbox
from cluster_runner.sandbox.system import NETWORK_FILES
from cluster_runner.script import BASH_OR_SH

CERTIFICATES = r"SSL_CERT_(FILE|DIR)|SSL_CLIENT_CERT|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT"
NETWORK = rf"(?i:(https?|all|no)_proxy)|{CERTIFICATES}"
NAMING_FILES = rf"{CERTIFICATES}|(UV|PIP)_(FIND_LINKS|CONFIG_FILE|(EXTRA_)?INDEX_URL|(DEFAULT_)?INDEX)"


@dataclass(frozen=True)
class Step:
    command: str
    environment: Environment
    scratch: Path  # has the folders `home`, `tmp` and `tree`, in the last of which the command starts
    writable: Path
    variables: Mapping[str, str] = field(repr=False)
    files: Sequence[Path] = ()  # readable, where they exist
    network: bool = True

    async def lines(self, host: Host) -> str:
        """For a script of the host's. The variables go through a pipe, so they are on no command line or disk."""
        system, tree = (await host.facts()).system, self.scratch / "tree"
        argv = ["/bin/sh", "-c", BASH_OR_SH, self.command]
        variables = {"LANG": "C.UTF-8", "USER": "labhand", **self.environment.variables, **self.variables}
        variables |= {"HOME": str(self.scratch / "home"), "TMPDIR": "/tmp" if system else str(self.scratch / "tmp")}
        if system:
            mounts = (
                Mount(self.scratch / "tmp", Path("/tmp"), writable=True),
                *self.environment.mounts,
                *map(Mount, await self._readable(host)),
                *(Mount(folder, writable=True) for folder in (self.scratch, self.writable)),
            )
            argv = Sandbox(mounts, network=self.network, system=system, image=self.environment.image).wrap(argv, tree)
        start = f"cd {shlex.quote(str(tree))} && {exported(variables)} && exec {shlex.join(argv)} </dev/null"
        return f"printf %s {shlex.quote(start)} | env -i /bin/sh"

    async def _readable(self, host: Host) -> list[Path]:
        named = (value for name, value in self.variables.items() if re.fullmatch(NAMING_FILES, name))
        words = (word.removeprefix("file://") for value in named for word in (value, *re.split("[ ,]", value)))
        paths = {*self.files, *(Path(word) for word in words if word.startswith("/"))}
        if not self.environment.image:
            layout = (await host.facts()).layout
            paths = {p for p in paths if not (layout.always_mounted(p) or any(map(p.is_relative_to, NETWORK_FILES)))}
        script = f"""for path in {shlex.join(map(str, sorted(paths)))}; do
            [ ! -r "$path" ] || printf '%s\\0' "$path"; done"""
        return [Path(os.fsdecode(path)) for path in (await host.run(script)).out.split(b"\0") if path]


def scratch_folders(scratch: Path) -> str:
    return "mkdir -p " + shlex.join(str(scratch / name) for name in ("home", "tmp", "tree"))


async def settings(host: Host, of_site: Mapping[str, str], pattern: str = "") -> dict[str, str]:
    """The user's and the site's variables for proxies and certificates, and those that match."""
    variables = {**await host.variables(), **of_site}
    return {name: value for name, value in variables.items() if re.fullmatch(f"{NETWORK}|{pattern}", name)}


def exported(variables: Mapping[str, str]) -> str:
    return "export " + shlex.join(f"{name}={value}" for name, value in variables.items() if name.isidentifier())


def log_end(log: str, secrets: Iterable[str]) -> str:
    for secret in sorted({part for one in secrets for part in (one, *one.splitlines()) if part}, key=len, reverse=True):
        log = log.replace(secret, "[secret]")
    return log.strip()[-TAIL:]
