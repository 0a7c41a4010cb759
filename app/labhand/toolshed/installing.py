"""Puts an entry on a cluster, or finds it there. Its commands are the lab's own, and still run in the sandbox."""

import json
import secrets
from dataclasses import replace
from functools import partial
from pathlib import Path
from shlex import quote

from cluster_runner.environment import (
    Environment,
    EnvironmentUnavailable,
    conda_build,
    conda_environment,
    conda_records,
    image,
    login,
    machine,
    step,
    store,
    uv,
)
from cluster_runner.environment.host import Host
from cluster_runner.sandbox import Mount
from cluster_runner.ssh.environment import conda_activation
from labhand.toolshed import shelf
from labhand.toolshed.catalog import SHIPPED
from labhand.toolshed.entry import MANIFEST, Stocked
from labhand.toolshed.manifests import DataSet, Install, Tool
from labhand.toolshed.shelf import Installation

PREFIX = "LABHAND_PREFIX"
SETTINGS = r"HF_ENDPOINT|PIP_((EXTRA_)?INDEX_URL|FIND_LINKS|TRUSTED_HOST)"
SEAL = 'find "$new" -type f -exec chmod a-w {} +'


async def install(host: Host, entry: Stocked, again: bool = False) -> Installation:
    """Raises EnvironmentUnavailable. `again` runs a script or a fetch that has already succeeded."""
    keys, cluster = entry.manifest, host.site.name
    if existing := keys.existing(cluster):
        if (await host.run(f"[ -e {quote(existing)} ]")).status:
            raise EnvironmentUnavailable(f"There is no {existing} on {cluster}. Correct `at` in its {MANIFEST}.")
        return await found_at(host, entry, Path(existing))
    if isinstance(keys, DataSet) and keys.fetch:
        commands = [(keys.fetch, True), *([(keys.prepare, False)] if keys.prepare else [])]
        return Installation(path=await _made(host, entry, commands, again))
    if isinstance(keys, DataSet) or not keys.install:
        way_out = f"Give its path there, under `at` in {entry.folder / MANIFEST}."
        if entry.folder.parent == SHIPPED:
            way_out = f"Run `labhand tools add {entry.name}`, and follow the comments in its {MANIFEST}."
        raise EnvironmentUnavailable(f"Nothing says how {entry.name} gets onto {cluster}. {way_out}")
    if keys.install.script:
        return await found_at(host, entry, await _made(host, entry, [(keys.install.script, True)], again))
    return await _from_packages(host, entry, keys, keys.install)


async def found_at(host: Host, entry: Stocked, path: Path, by_agents: bool = False) -> Installation:
    """A build that is there. Nothing of it runs here but the activation hooks of a lab's own conda environment."""
    keys = entry.manifest
    await _refuse_private(host, [path, *map(Path, keys.needs if isinstance(keys, Tool) else ())])
    if isinstance(keys, DataSet):
        return Installation(path=path)
    if (await host.run(f"[ -d {quote(str(path))} ]")).status:
        raise EnvironmentUnavailable(f"{path} is not a folder. Give the folder that holds the build.")
    if not by_agents and not (await host.run(f"[ -d {quote(str(path / 'conda-meta'))} ]")).status:
        return _installed(keys, path, await _activated(host, keys, path))
    base = await _programs(host, keys)
    own = {"PATH": [path / "bin", path], "LD_LIBRARY_PATH": [path / "lib", path / "lib64"]}
    paths = {name: ":".join(filter(None, [*map(str, own[name]), base.variables.get(name)])) for name in own}
    software = Environment(base.variables | paths, (*base.mounts, Mount(path)))
    return _installed(keys, path, software).model_copy(update={"by_agents": by_agents})


async def _from_packages(host: Host, entry: Stocked, keys: Tool, how: Install) -> Installation:
    await _refuse_private(host, list(map(Path, keys.needs)))
    base = await _programs(host, keys)
    if how.image:
        software = await image.image_environment(host, how.image, base.variables)
        assert software.image
        return _installed(keys, software.image, software)
    if how.conda:
        prefix = await conda_build.created(host, base, how.conda, how.channels)
        return _installed(keys, prefix, await _activated(host, keys, prefix))
    project = f'[project]\nname = "labhand-tool"\nversion = "0"\nrequires-python = "{how.python}"\n'
    inputs = {"pyproject.toml": f"{project}dependencies = {json.dumps(how.uv)}\n"}
    files = {name: text.encode() for name, text in inputs.items()}
    try:
        software = await uv.uv_environment(host, base, inputs, False, partial(entry.pack, files))
    except EnvironmentUnavailable as error:
        log = str(error).partition("\n\n")[2]
        raise EnvironmentUnavailable(f"uv could not install {entry.name} on {host.site.name}.\n\n{log}") from None
    return _installed(keys, Path(software.variables["VIRTUAL_ENV"]), software)


async def _refuse_private(host: Host, mounted: list[Path]) -> None:
    private = f'"$HOME" "$HOME/.local/state" {quote(str(host.site.root))}'
    for path in mounted:
        script = f"""top=$(readlink -m {quote(str(path))}); for one in {private}; do
            case $(readlink -m "$one")/ in "${{top%/}}"/*) exit 1 ;; esac; done"""
        if (await host.run(script)).status:
            why = "holds your home folder or labhand's own files, which jobs must not see"
            raise EnvironmentUnavailable(f"{path} {why}. Name a folder of its own.")


def _installed(keys: Tool, path: Path, software: Environment) -> Installation:
    variables = software.variables | {PREFIX: str(path)}
    mounts = (*software.mounts, *(Mount(Path(needed)) for needed in keys.needs))
    return Installation(path=path, software=replace(software, variables=variables, mounts=mounts))


async def _programs(host: Host, keys: Tool | DataSet) -> Environment:
    modules = keys.modules_on(host.site.name) if isinstance(keys, Tool) else ()
    return await login.after_modules(host, partial(machine.tools_environment, None), None, more=modules)


async def _activated(host: Host, keys: Tool, prefix: Path) -> Environment:
    here, modules = partial(conda_environment, prefix), keys.modules_on(host.site.name)
    found = await login.after_modules(host, here, None, conda_activation(str(prefix)), modules)
    return await conda_records.verified(host, found)


async def _made(host: Host, entry: Stocked, commands: list[tuple[str, bool]], again: bool) -> Path:
    """A folder that the commands fill, each with the network or without."""
    base, cluster = await _programs(host, entry.manifest), host.site.name
    needs = list(map(Path, entry.manifest.needs)) if isinstance(entry.manifest, Tool) else []
    await _refuse_private(host, needs)

    async def recipe(new: Path, scratch: Path) -> str:
        variables = await step.settings(host, base.variables, SETTINGS) | {PREFIX: str(new)}
        steps = [step.Step(f"set -e\n{one}", base, scratch, new, variables, needs, online) for one, online in commands]
        return "\n".join([*[await one.lines(host) for one in steps], SEAL])

    inputs = (shelf.recipe(entry, cluster), secrets.token_hex(8) if again else "")
    advice = f"{entry.name} could not be installed on {cluster}. Correct its commands in {entry.folder / MANIFEST}."
    return await store.Product(shelf.folder(host.site, entry).with_name("made"), inputs, advice).get(
        host, recipe, entry.pack
    )
