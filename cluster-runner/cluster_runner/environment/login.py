"""The software that a host has after its site's modules and hook."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from shlex import quote

from cluster_runner.environment.host import Host
from cluster_runner.environment.model import Environment
from cluster_runner.environment.site_setup import with_site_setup
from cluster_runner.ssh import environment as remote_environment


async def after_modules(
    host: Host, here: Callable[[], Environment], project: Path | None, activation: str = "", more: Sequence[str] = ()
) -> Environment:
    """On this machine what `here` finds, and over SSH what a login shell does after the `activation`.

    `more` modules are loaded after the site's.
    """
    if host.remote:
        loading = "".join(f"module load {quote(module)} || exit\n" for module in more)
        return await remote_environment.find(host.remote, (await host.facts()).layout, loading + activation)
    site = replace(host.site, modules=(*host.site.modules, *more))
    return await asyncio.to_thread(lambda: with_site_setup(here(), site, project))
