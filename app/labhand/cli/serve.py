from pathlib import Path

import click

from labhand.cli import common
from labhand.reading.problems import Problem, Refused


@click.command()
@common.lab_option
@click.option("--state", "state_folder", type=Path, metavar="DIR", help="A cache, which is safe to delete.")
@common.json_option
def serve(lab_folder: Path | None, state_folder: Path | None, as_json: bool) -> None:
    """Run the campaigns that the lab's members ask for on GitHub.

    It acts as the App named by LABHAND_APP_ID and LABHAND_APP_KEY, until SIGTERM or Ctrl-C.
    """
    import asyncio

    import platformdirs

    from labhand import lab as labs
    from labhand.cli import logs
    from labhand.coordinator import service
    from labhand.github.credentials import Credentials

    logs.configure(None)
    folder = lab_folder or Path()
    with common.refusals(as_json):
        lab = labs.load(folder)
        needed = {"members: [LOGIN] in lab.yaml": lab.members, "a cluster in clusters/NAME.yaml": lab.clusters}
        if missing := [what for what, given in needed.items() if not given]:
            raise Refused(Problem(str(folder), None, "", f"serve needs {what}.") for what in missing)
        state = (state_folder or platformdirs.user_cache_path("labhand") / "serve").resolve()
        asyncio.run(service.serve(lab, state, Credentials.from_environment()))
    if as_json:
        common.print_json({"state": "stopped"})
