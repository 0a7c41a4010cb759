"""A conda environment that is created once, in the sandbox, from a list of packages."""

from collections.abc import Sequence
from pathlib import Path
from shlex import join, quote

from cluster_runner.environment import step, store
from cluster_runner.environment.host import Host
from cluster_runner.environment.model import Environment

SETTINGS = r"(CONDA|MAMBA)_(SSL_VERIFY|CHANNEL_ALIAS|OVERRIDE_\w+)"
PROGRAMS = ("micromamba", "mamba", "conda")


async def created(host: Host, tools: Environment, packages: Sequence[str], channels: Sequence[str]) -> Path:
    """Its prefix. `tools` has the host's programs and modules."""
    finding = " || ".join(f"command -v {program}" for program in PROGRAMS)
    found = await host.run(f'PATH={quote(tools.variables["PATH"])}; readlink -f "$({finding})"')
    program = Path(found.out.decode().strip())
    # conda and mamba are part of an installation; micromamba is one file.
    needs = program if program.name == "micromamba" else program.parent.parent

    async def recipe(new: Path, scratch: Path) -> str:
        if found.status or not program.name:
            return "echo 'There is no micromamba, mamba or conda on PATH. Add one to modules.'; exit 1"
        asked = [word for channel in channels for word in ("--channel", channel)]
        command = [str(program), "create", "--yes", "--quiet", "--prefix", str(new / "env"), "--override-channels"]
        variables = await step.settings(host, tools.variables, SETTINGS)
        variables |= {"CONDA_PKGS_DIRS": str(scratch / "packages"), "MAMBA_ROOT_PREFIX": str(scratch / "mamba")}
        return await step.Step(join([*command, *asked, *packages]), tools, scratch, new, variables, [needs]).lines(host)

    advice = f"The conda environment could not be created on {host.site.name}."
    product = store.Product(host.site.root / "environments", ("conda", *channels, *packages), advice, "env/conda-meta")
    return await product.get(host, recipe) / "env"
