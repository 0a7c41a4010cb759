"""The host for `labhand validate`: a campaign of one smoke run, in a folder that is then deleted."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from labhand.brief import Brief
from labhand.coordinator import local_brief, scratch
from labhand.coordinator.workplace import redactor
from labhand.lab import Lab
from labhand.local.state_folder import StateFolder
from labhand.reading.problems import Refused
from labhand.record import events
from labhand.record.state import Campaign
from labhand.store.code import Code
from labhand.store.record import Record


def run(brief: Path, lab: Lab, *, check_models: bool, show: Callable[[Campaign], None]) -> Campaign:
    with scratch.folder("labhand-validate-") as state:
        code = Code(state.code).create()
        record = Record.open(state.record, _opened(brief, state, lab, code, check_models), redactor(lab))
        scratch.drive(record, code, state, lab, show)
        return record.campaign


def _opened(brief: Path, state: StateFolder, lab: Lab, code: Code, check_models: bool) -> events.Opened:
    reading = local_brief.read(brief, lab)
    with local_brief.inspect(brief, reading, lab, state.path) as local:
        if problems := [
            one for one in local.problems() if check_models or one.key != "crew" or one in reading.problems
        ]:
            raise Refused(problems)
        if not check_models:
            local = replace(local, intake=replace(local.intake, reading=replace(reading, brief=_alone(reading.brief))))
        opened = local.surveyed().opened(code)
    return opened.model_copy(update={"validation": True, "brief": _alone(opened.brief)})


def _alone(brief: Brief | None) -> Brief:
    """Only the researcher's own code is run."""
    assert brief
    return brief.model_copy(update={"crew": "none"})
