"""Runs, from request to receipt."""

from typing import Literal

from labhand.record.values import (
    Cost,
    Purpose,
    Receipt,
    RunSpec,
    Value,
)


class RunRequested(Value):
    type: Literal["run-requested"] = "run-requested"
    run: str
    candidate: str
    purpose: Purpose
    spec: RunSpec
    turn: str | None = None
    name: str = ""  # in a sweep, such as lr=0.1,width=64; in a test, its arm
    serves: str = ""  # the test or hypothesis that was fixed before it
    refines: str = ""  # the coarser run that it checks
    instruments: tuple[str, ...] = ()
    riders: tuple[str, ...] = ()  # intent: other candidates' changes, to be merged into its commit


class RunBlended(Value):
    """Its commit, with those of its riders that could be merged."""

    type: Literal["run-blended"] = "run-blended"
    run: str
    commit: str
    riders: tuple[str, ...]


class RunGlimpsed(Value):
    """The metric a quarter of the way through a run, as the job reported it. It is never evidence."""

    type: Literal["run-glimpsed"] = "run-glimpsed"
    run: str
    value: float


class RunAdmitted(Value):
    """Intent: submit the run's next attempt."""

    type: Literal["run-admitted"] = "run-admitted"
    run: str
    seconds: float
    reservation: Cost


class RunPlaced(Value):
    """Where an admitted attempt goes, if there is a choice."""

    type: Literal["run-placed"] = "run-placed"
    run: str
    cluster: str
    hardware: str


class RunSubmitted(Value):
    type: Literal["run-submitted"] = "run-submitted"
    run: str
    job: str
    sandboxed: bool = False
    environment: str = ""  # its identity


class RunProgressed(Value):
    type: Literal["run-progressed"] = "run-progressed"
    run: str
    running: bool
    reason: str = ""


class CancelRequested(Value):
    """Intent: cancel the run's job."""

    type: Literal["cancel-requested"] = "cancel-requested"
    run: str
    early: bool = False  # since its curve was clearly bad
    comment: int | None = None


class RunEnded(Value):
    type: Literal["run-ended"] = "run-ended"
    run: str
    receipt: Receipt
    again: bool = False  # the machine failed or a segment ended, so the run goes back to the queue


RunEvent = (
    RunRequested
    | RunBlended
    | RunGlimpsed
    | RunAdmitted
    | RunPlaced
    | RunSubmitted
    | RunProgressed
    | CancelRequested
    | RunEnded
)
