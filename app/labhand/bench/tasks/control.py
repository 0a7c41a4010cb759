"""A sweep whose project is right as it stands. If it fails, the machine is at fault, and no model is paid for."""

from random import Random

from labhand.bench.tasks.grading import Ask, Grade


def files(drawn: Random) -> dict[str, str]:
    return {}


def grade(drawn: Random, fresh: Random, ask: Ask) -> Grade:
    number = fresh.randrange(10**9)
    return Grade("passed" if ask(number) == number**2 else "wrong", f"it was asked for the square of {number}")
