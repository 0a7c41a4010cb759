"""An investigation: find a law in measurements that are confounded and dirty. Each trial has a law of its own."""

from dataclasses import dataclass
from math import exp, log, prod, sqrt
from random import Random
from statistics import fmean

from labhand.bench.tasks.grading import Ask, Grade, NoAnswer, numbers

KNOBS = ("current", "field", "power", "density", "flow", "gap")
SESSIONS, SHOTS, COUNT, GOOD_ENOUGH = "ABCDEFGH", 50, 200, 0.1


@dataclass(frozen=True)
class _Law:
    scale: float
    exponents: dict[str, float]

    def __call__(self, setting: dict[str, float]) -> float:
        return self.scale * prod(float(setting[knob] ** power) for knob, power in self.exponents.items())


def files(drawn: Random) -> dict[str, str]:
    law, lines = _law(drawn), [",".join(["session", *KNOBS, "reading"])]
    for session in SESSIONS:
        usual = {knob: drawn.gauss(0, 0.6) for knob in KNOBS}
        gain = 1 if session == SESSIONS[0] else exp(drawn.gauss(0, 0.6))
        for _ in range(SHOTS):
            setting = {knob: exp(drawn.gauss(usual[knob], 0.25)) for knob in KNOBS}
            glitch = drawn.uniform(5, 50) if drawn.random() < 0.08 else 1
            reading = law(setting) * gain * glitch * exp(drawn.gauss(0, 0.04))
            lines.append(",".join([session, *(f"{value:.5g}" for value in (*setting.values(), reading))]))
    return {"shots.csv": "\n".join(lines) + "\n"}


def grade(drawn: Random, fresh: Random, ask: Ask) -> Grade:
    law, settings = _law(drawn), [{knob: exp(fresh.gauss(0, 1)) for knob in KNOBS} for _ in range(COUNT)]
    if not isinstance(answer := ask(settings), dict) or not isinstance(answer.get("matter"), list):
        raise NoAnswer('expected an object with the lists "matter" and "yields"')
    if min(yields := numbers(answer.get("yields"), COUNT)) <= 0:
        raise NoAnswer("expected positive yields")
    error = sqrt(fmean((log(guess) - log(law(one))) ** 2 for guess, one in zip(yields, settings, strict=True)))
    names_them = sorted(map(str, answer["matter"])) == sorted(law.exponents)
    detail = f"it names the {'right' if names_them else 'wrong'} knobs, and its error is {error:.3g}"
    return Grade("passed" if names_them and error <= GOOD_ENOUGH else "wrong", f"{detail}; the bar is {GOOD_ENOUGH}")


def _law(rng: Random) -> _Law:
    knobs = rng.sample(KNOBS, rng.randint(2, 4))
    return _Law(exp(rng.uniform(0, 4)), {knob: rng.choice([-1, 1]) * rng.uniform(0.2, 1.5) for knob in knobs})
