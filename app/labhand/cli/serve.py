import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labhand.cli import common
from labhand.reading.problems import Fault, Problem, Refused

if TYPE_CHECKING:
    from cluster_runner.site import Site
    from labhand.coordinator.service.settings import Listening, Settings
    from labhand.lab import Lab


@click.command()
@common.lab_option
@click.option("-R", "--repo", "repositories", multiple=True, metavar="OWNER/NAME", help="Watch only these.")
@click.option("--listen", metavar="[HOST:]PORT", help="Answer /healthz, and with LABHAND_WEBHOOK_SECRET, webhooks.")
@click.option("--shift", metavar="CLUSTER", help="Work as that cluster's Actions shift: leave when idle, hand over.")
@click.option("--for", "length", default="5h", show_default=True, metavar="TIME", help="A shift's length.")
@click.option("--state", "state_folder", type=Path, metavar="DIR", help="A cache, which is safe to delete.")
@common.json_option
def serve(
    lab_folder: Path | None,
    repositories: tuple[str, ...],
    listen: str | None,
    shift: str | None,
    length: str,
    state_folder: Path | None,
    as_json: bool,
) -> None:
    """Run the campaigns that the lab's members ask for on GitHub, until SIGTERM or Ctrl-C.

    It acts as the App named by LABHAND_APP_ID and LABHAND_APP_KEY, or else as you, with your gh login.
    Unless standard error is a terminal, the log there is one JSON object a line.
    """
    from labhand.coordinator.service.settings import Settings
    from labhand.github.credentials import Credentials
    from labhand.reading.quantities import parse_duration

    with common.refusals(as_json):
        lab, credentials = _lab(lab_folder, repositories), Credentials.from_environment()
        if credentials.app_id and not (lab.members or lab.admins):
            raise _refused(
                "lab.yaml", "an App serves only the lab's members. Add members: [LOGIN], and pass --lab DIR."
            )
        if not credentials.app_id and not lab.repositories:
            raise _refused("--repo", "name the repository to watch, here or as `repositories` in lab.yaml.")
        try:
            seconds = parse_duration(length) if shift else None
        except ValueError as error:
            raise _refused("--for", str(error)) from None
        sites = _sites(lab, shift)
        state = (state_folder or _usual_state(sites)).resolve()
        settings = Settings(lab, sites, state, credentials, seconds, _listening(listen))
    failure = _run(settings)
    if as_json:
        common.print_json({"state": "stopped"} if failure is None else {"state": "failed", "reason": failure})
    sys.exit(0 if failure is None else common.FAILED)


def _run(settings: "Settings") -> str | None:
    """Returns why it failed, which the log also says."""
    import asyncio

    import structlog

    from labhand.cli import logs
    from labhand.coordinator.service import host

    logs.configure(None, as_json=not sys.stderr.isatty())
    try:
        asyncio.run(host.serve(settings))
    except Exception as error:
        structlog.get_logger().error("failed", error=str(error), exc_info=not isinstance(error, OSError | Fault))
        return str(error)
    return None


def _lab(folder: Path | None, repositories: tuple[str, ...]) -> "Lab":
    """With no cluster file, jobs run on this machine."""
    import platformdirs

    from labhand import lab as labs
    from labhand.coordinator.local_brief import this_machine

    lab = labs.load(folder or (Path() if Path("lab.yaml").exists() else None), with_overlay=False)
    if wrong := [name for name in repositories if name.count("/") != 1]:
        raise _refused("--repo", f'"{wrong[0]}" is not a repository. Write it as owner/name.')
    here = this_machine(platformdirs.user_state_path("labhand") / "serve")
    default = {} if lab.clusters else {"clusters": {here.name: here}}
    return lab.model_copy(update={"repositories": repositories or lab.repositories, **default})


def _sites(lab: "Lab", shift: str | None) -> "list[Site]":
    if shift and shift not in lab.runners:
        raise _refused("--shift", f"clusters/{shift}.yaml names no runner. Add `runner: LABEL` to it.")
    if shift and not lab.control:
        raise _refused("lab.yaml", "a shift calls its successor through the control repository. Add `control`.")
    if not (
        sites := [site for name, site in lab.clusters.items() if name == shift or not (shift or name in lab.runners)]
    ):
        raise _refused("clusters", "every cluster has a runner, so shifts do the work. Add a cluster that has none.")
    return sites


def _usual_state(sites: "list[Site]") -> Path:
    import platformdirs

    from labhand.coordinator.service.premises import root_name

    near = next((site.root for site in sites if not site.ssh), None)
    return (near or platformdirs.user_state_path("labhand") / f"serve-{root_name(sites[0])}") / "cache"


def _listening(listen: str | None) -> "Listening | None":
    from labhand.coordinator.service.settings import Listening

    if not listen:
        return None
    address, _, port = listen.rpartition(":")
    if not port.isdecimal() or not 0 < int(port) < 65536:
        raise _refused("--listen", f'"{listen}" has no port. Write 8080, or 0.0.0.0:8080.')
    return Listening(address.strip("[]") or "127.0.0.1", int(port), os.environ.get("LABHAND_WEBHOOK_SECRET", ""))


def _refused(source: str, message: str) -> Refused:
    return Refused([Problem(source, None, "", message)])
