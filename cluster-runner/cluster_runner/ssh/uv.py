"""An environment that the cluster's own uv builds on the login node, once for each version of the project's files."""

import asyncio
import hashlib
import shlex
from collections.abc import Callable, Mapping
from shlex import quote

from cluster_runner.environment import site_setup, uv
from cluster_runner.environment.model import TAIL, EnvironmentUnavailable
from cluster_runner.ssh import framing
from cluster_runner.ssh.link import TRANSFER_TIMEOUT
from cluster_runner.ssh.remote import Remote

# Every try has a folder of its own, since one that was cut off may still be at work. The first to end is kept.
BUILD = f"""
command -v uv >/dev/null || {{ echo "A login shell there finds no uv. Install it, or add it to modules."; exit 1; }}
venv=$(mktemp -d "$key-XXXXXX"); venv=$PWD/$venv; copy=$venv.project
trap 'rm -rf "$copy" "$venv"' EXIT
mkdir "$copy"; cd "$copy"; tar -xmozf - <"../$archive"
unset VIRTUAL_ENV
UV_PROJECT_ENVIRONMENT=$venv uv {" ".join(uv.SYNC)}
cp uv.lock "$venv/uv.lock"
[ -e "$venv/bin/uv" ] || cp "$(command -v uv)" "$venv/bin/uv"
cd ..
[ -x "$key.ready/bin/python" ] || rm -f "$key.ready"
if ln -sn "$venv" "$key.ready"; then trap 'rm -rf "$copy"' EXIT; fi
"""


async def activation(remote: Remote, inputs: Mapping[str, str], has_src: bool, pack: Callable[[], bytes]) -> str:
    """Shell lines that enter the environment. `pack` gives the project as a .tar.gz, if it must be built."""
    site, link = remote.site, remote.link
    store, version = site.root / "environments", hashlib.sha256(repr(sorted(inputs.items())).encode()).hexdigest()[:16]
    enter = f"mkdir -p {quote(str(store))} && cd {quote(str(store))} || exit; key={version}-$(uname -m)"
    find = f'{enter}; [ ! -x "$key.ready/bin/python" ] || readlink "$key.ready"'
    if not (venv := await link.output(find)):
        archive = store / f"{version}.tar.gz"
        await link.publish(archive, await asyncio.to_thread(pack))
        lines = site_setup.script(site, "/dev/null", f"{enter}; archive={archive.name}\n{BUILD}")
        answer = await link.ask(framing.in_login_shell("\n".join(lines)), seconds=TRANSFER_TIMEOUT)
        remote.discard([archive])
        if not (venv := await link.output(find)):
            advice = f"uv could not build the project's environment on {site.ssh}. Make `uv sync` work there."
            raise EnvironmentUnavailable(f"{advice}\n\n{answer.err.strip()[-TAIL:]}")
    variables = uv.variables(venv.decode().removesuffix("\n"), inputs["pyproject.toml"], has_src)
    exported = shlex.join(f"{name}={value}" for name, value in variables.items() if value)
    return f'export {exported}; PATH="$VIRTUAL_ENV/bin:$PATH"'
