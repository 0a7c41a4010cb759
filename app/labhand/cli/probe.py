from pathlib import Path

import click

from labhand.cli import common


@click.command()
@click.option("--root", type=Path, default="~/labhand-runs", metavar="DIR", help="Storage that compute nodes see too.")
@common.json_option
def probe(root: Path, as_json: bool) -> None:
    """Draft a cluster's file from this login node, with commands that change nothing.

    \b
      labhand lab probe --root /scratch/lab/labhand > clusters/hpc.yaml
    """
    import asyncio

    from cluster_runner.slurm.probe import survey
    from labhand.lab.drafting import draft

    try:
        found = asyncio.run(survey())
    except ConnectionError as error:
        common.fail(f"Slurm does not answer here. Run this on the cluster's login node.\n{error}", as_json)
    if not found.partitions:
        common.fail("sinfo shows no partition that is up. Try again when the cluster is back.", as_json)
    text = draft(found, root.expanduser().absolute())
    if as_json:
        common.print_json({"state": "drafted", "file": text})
    else:
        click.echo(text, nl=False)
