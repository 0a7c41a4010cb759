import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labhand.cli import common

if TYPE_CHECKING:
    from labhand.cli.tools_session import Session

cluster_option = click.option(
    "--cluster", "clusters", multiple=True, metavar="NAME", help="Only this cluster. Give it again for another."
)


@click.group()
def tools() -> None:
    """Keep the lab's toolshed: its tools, data sets and knowledge sources.

    The lab is --lab, or else a lab.yaml here. With neither, entries are your own, and live on this machine.
    """


@tools.command("list")
@cluster_option
@common.lab_option
@common.json_option
def list_entries(clusters: tuple[str, ...], lab_folder: Path | None, as_json: bool) -> None:
    """Show each entry, and its state on each cluster."""
    with common.refusals(as_json):
        _session(lab_folder, as_json).show_all(clusters)


@tools.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(["tool", "data", "knowledge"]), help="Draft a new entry of this kind.")
@common.lab_option
@common.json_option
def add(name: str, kind: str | None, lab_folder: Path | None, as_json: bool) -> None:
    """Copy an entry into the lab's toolshed/ folder, or draft one. Nothing is run.

    \b
      labhand tools add flash                 one that labhand ships
      labhand tools add path/to/entry         such as an agent's proposal
      labhand tools add imagenet --kind data  a draft
    """
    from labhand.toolshed import adding

    with common.refusals(as_json):
        catalog = _session(lab_folder, as_json).catalog
        folder = adding.draft(catalog, name, kind) if kind else adding.copy(catalog, name)
    if as_json:
        common.print_json({"state": "added", "name": folder.name, "folder": str(folder)})
    else:
        click.echo(f"Wrote {folder}. Read and edit its files, then run: labhand tools install {folder.name}")


@tools.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option("--again", is_flag=True, help="Build or fetch it anew, even if it is there.")
@cluster_option
@common.lab_option
@common.json_option
def install(
    names: tuple[str, ...], again: bool, clusters: tuple[str, ...], lab_folder: Path | None, as_json: bool
) -> None:
    """Install entries where briefs run by default, and check them."""
    with common.refusals(as_json):
        sys.exit(_session(lab_folder, as_json).install(names, clusters, again))


@tools.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@cluster_option
@common.lab_option
@common.json_option
def check(names: tuple[str, ...], clusters: tuple[str, ...], lab_folder: Path | None, as_json: bool) -> None:
    """Run entries' checks, and note how they went. With no name, those of all that is on any cluster."""
    with common.refusals(as_json):
        sys.exit(_session(lab_folder, as_json).check(names, clusters))


@tools.command()
@click.argument("name")
@click.option("--out", type=Path, metavar="DIR", help="For the files that it writes (NAME-demo).")
@click.option("--cluster", metavar="NAME", help="Where to run it.")
@common.lab_option
@common.json_option
def demo(name: str, out: Path | None, cluster: str | None, lab_folder: Path | None, as_json: bool) -> None:
    """Install a tool if need be, check it, and run its demonstration. No model is called."""
    with common.refusals(as_json):
        sys.exit(_session(lab_folder, as_json).demo(name, [cluster] if cluster else [], out))


def _session(lab_folder: Path | None, as_json: bool) -> "Session":
    from labhand import lab as labs
    from labhand.cli import logs
    from labhand.cli.tools_session import Session

    logs.configure(None, quiet=True)
    folder = lab_folder or (Path() if Path("lab.yaml").exists() or Path("lab.yml").exists() else None)
    return Session(labs.load(folder), as_json)
