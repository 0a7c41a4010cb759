"""The host for `labhand validate`: a campaign of one smoke run, in a folder that is then deleted."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from labhand.coordinator import local_brief, over_ssh, terminal
from labhand.coordinator.workplace import redactor
from labhand.lab import Lab
from labhand.local.state_folder import StateFolder
from labhand.reading.problems import Refused
from labhand.record import events
from labhand.record.state import Campaign
from labhand.store.code import Code
from labhand.store.lease import Lease
from labhand.store.record import Record


def run(brief: Path, lab: Lab, *, check_models: bool, show: Callable[[Campaign], None]) -> Campaign:
    with tempfile.TemporaryDirectory(prefix="labhand-validate-", ignore_cleanup_errors=True) as scratch:
        state = StateFolder(Path(scratch).resolve())
        code = Code(state.code).create()
        record = Record.open(state.record, _opened(brief, state, lab, code, check_models), redactor(lab))
        campaign, lease = record.campaign, Lease(state.path)
        site = lab.clusters.get(campaign.opened.cluster) or local_brief.this_machine(state.path)
        jobs = (state.path if site.ssh else site.root) / "runs" / campaign.opened.id
        lease.acquire()
        try:
            asyncio.run(terminal.host(record, code, state, lab, lease, show))
        except KeyboardInterrupt:  # nothing will resume this, so its job must not be left running
            if not campaign.conclusion:
                record.append(events.Concluded(state="stopped", reason="It was interrupted."))
            if any(
                jobs.glob("*/attempt" if site.ssh else "*/run")
            ):  # or it would build the environment again, only to cancel
                asyncio.run(terminal.host(record, code, state, lab, lease, show))
            raise
        finally:
            lease.release()
            shutil.rmtree(jobs, ignore_errors=True)
            if site.ssh and campaign.ended:
                asyncio.run(over_ssh.delete(site, site.root / jobs.relative_to(state.path)))
        return campaign


def _opened(brief: Path, state: StateFolder, lab: Lab, code: Code, check_models: bool) -> events.Opened:
    reading = local_brief.read(brief, lab)
    with local_brief.inspect(brief, reading, lab, state.path) as local:
        problems = [one for one in local.problems() if check_models or one.key != "crew" or one in reading.problems]
        if problems := problems or over_ssh.problems(local.intake, check_models and local.intake.brief.uses_model):
            raise Refused(problems)
        opened = local.opened(local.folder.snapshot(code))
    # Only the researcher's own code is run.
    return opened.model_copy(update={"validation": True, "brief": opened.brief.model_copy(update={"crew": "none"})})
