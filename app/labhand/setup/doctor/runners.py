"""A cluster's runner, as GitHub sees it and, where it was set up, as this machine does."""

import socket
from collections.abc import Iterator

from cluster_runner.actions_runner import keepers
from labhand.lab import Lab
from labhand.setup import runner
from labhand.setup.control import Control
from labhand.setup.doctor.check import Check, broken, ok, skipped


def examine(control: Control, lab: Lab, cluster: str) -> Iterator[Check]:
    if not (label := lab.runners.get(cluster)):
        return
    link, home = f"runner {cluster}", runner.home_of(control, cluster)
    fix = f"On its login node, run `labhand lab runner {control.name} --cluster {cluster}`."
    if not control.is_admin:
        yield skipped(link, "Only an admin can list runners.", "Ask one to run this.")
    elif not (found := runner.listed(control, label)):
        yield broken(link, f"No runner has the label {label}.", fix)
    elif all(one["status"] != "online" for one in found):
        yield broken(link, f"{label} is offline.", fix)
    else:
        yield ok(link, f"{label} is online.")
    if home.host != socket.gethostname():
        return
    if not home.is_guarded:
        yield broken(link, "Its pre-job hook is gone, so any workflow could run here.", fix)
    if keeper := next((keeper for keeper in keepers.every(home) if keeper.is_current()), None):
        yield ok(link, f"{keeper.name} keeps it alive. Its log is {home.log}.")
    else:
        yield broken(link, "Nothing restarts it after a crash or a reboot.", fix)
