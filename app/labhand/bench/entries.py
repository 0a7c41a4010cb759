"""The file that says which agents to compare, and on what."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from labhand.agents import harnesses
from labhand.bench.suite import TASKS, Allowance
from labhand.lab.agents import Agent
from labhand.reading.fields import ONE_OR_MORE_NAMES, Name, PositiveCount, Section
from labhand.reading.problems import Refused
from labhand.reading.text import read_text
from labhand.reading.validation import validate
from labhand.reading.wording import listed, quoted
from labhand.reading.yaml_text import load_yaml

MOST_REPEATS = 100


def _task(typed: str) -> str:
    if typed.lower() not in TASKS:
        raise ValueError(f"{quoted(typed)} is not a task. There are {listed(TASKS)}.")
    return typed.lower()


class Entries(Section):
    agents: dict[Name, Agent]
    tasks: Annotated[tuple[Annotated[Name, AfterValidator(_task)], ...], ONE_OR_MORE_NAMES] = tuple(TASKS)
    repeats: PositiveCount = 3
    budget: Allowance = Allowance()


def load(path: Path) -> Entries:
    document = load_yaml(read_text(path), str(path), names_under=["agents"])
    if entries := validate(Entries, document):
        if not entries.agents:
            document.report("agents", 'name one or more, as in sonnet: {model: "anthropic:NAME"}.')
        if not entries.tasks or len(set(entries.tasks)) < len(entries.tasks):
            document.report("tasks", f"list one or more of {listed(TASKS)}, once each.")
        if entries.repeats > MOST_REPEATS:
            document.report("repeats", f"the most is {MOST_REPEATS}. Lower it.")
        if not entries.budget.usd:
            document.report("budget.usd", "no priced model could work. Raise it, or remove it.")
        for name, agent in entries.agents.items():
            if not re.fullmatch(r"\w[\w.+-]{0,63}", name):
                document.report(f"agents.{name}", "this names a folder. Use up to 64 letters, digits and _ . + -")
            elif problem := harnesses.problem(agent):
                document.report(f"agents.{name}", problem)
    if document.problems or not entries:
        raise Refused(document.sorted_problems())
    return entries
