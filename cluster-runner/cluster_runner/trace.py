"""Parses what the job script writes of itself. No I/O."""

from dataclasses import dataclass, field, replace

from cluster_runner.job import Ending, Hardware, Outcome, StageResult


@dataclass(frozen=True)
class Claim:
    job_id: str  # Slurm's, or else the script's process id
    machine: str
    started: float


@dataclass(frozen=True)
class Trace:
    claim: Claim | None  # None until a script has the job
    stages: tuple[StageResult, ...] = ()
    last_word: str | None = None  # "exited", "timeout", "signalled", "preempted" or "unprepared", once it has ended
    ended: float | None = None
    hardware: Hardware = field(default_factory=Hardware)
    warned: bool = False
    unsure: bool = False  # Slurm may have been stopping the job, and did not answer the script

    def outcome(self, ending: Ending, detail: str = "") -> Outcome:
        if not self.claim:
            return Outcome(ending, (), "", None, None, 0.0, detail)
        held = None if self.ended is None else _between(self.claim.started, self.ended)
        machine, started = self.claim.machine, self.claim.started
        notes = self.hardware, self.warned, self.claim.job_id
        return Outcome(ending, self.stages, machine, started, self.ended, held, detail, *notes)

    def own_outcome(self) -> Outcome | None:
        """The outcome, if the job ended by itself. Who sent a signal is not the script's to know."""
        if self.last_word == "exited":
            return self.outcome("exited")
        if self.last_word == "preempted":
            return self.outcome("lost", "Slurm says PREEMPTED.")
        if self.last_word == "unprepared":
            return self.outcome("lost", "Its files could not be unpacked; its log says why.")
        return self.outcome("timeout", "It reached its time limit.") if self.last_word == "timeout" else None


def parse(claim: str, outcome: str) -> Trace:
    """`claim` is `ID MACHINE TIME`. `outcome` has lines `start STAGE TIME`, `exit STATUS TIME` and `end WORD TIME`.

    Among them are notes: `cpu MODEL`, `gpu MODEL`, `warned` and `unsure`. Of each, the first counts.
    """
    claims = [Claim(*line) for line in _lines(claim)]
    if not claims:
        return Trace(None)
    notes = {word: " ".join(rest) for word, *rest in filter(None, map(str.split, outcome.split("\n")[-2::-1]))}
    hardware = Hardware(notes.get("cpu", ""), notes.get("gpu", ""))
    trace, since = Trace(claims[0], hardware=hardware, warned="warned" in notes, unsure="unsure" in notes), 0.0
    for event, value, time in _lines(outcome):
        if event not in ("start", "exit", "end") or (event == "exit" and not value.isdecimal()):
            continue
        stages = trace.stages
        if event == "start":
            stages, since = (*stages, StageResult(value, None, 0.0)), time
        elif stages and stages[-1].exit_status is None:
            status = int(value) if event == "exit" else None
            stages = (*stages[:-1], StageResult(stages[-1].name, status, _between(since, time)))
        trace = replace(trace, stages=stages)
        if event == "end":
            trace = replace(trace, last_word=value, ended=time)
    return trace


def _lines(text: str) -> list[tuple[str, str, float]]:
    """Whole lines only: the last may be half written, and a power cut can leave rubbish."""
    lines = [line.split(" ") for line in text.split("\n")[:-1]]
    return [(line[0], line[1], int(line[2]) / 1000) for line in lines if len(line) == 3 and line[2].isdecimal()]


def _between(start: float, end: float) -> float:
    return max(0.0, round(end - start, 3))
