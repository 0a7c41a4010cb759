"""Picks the next parameters. The study is rebuilt from the record each time, so a restart loses nothing."""

import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from labhand.brief.model import Choices, Range
from labhand.record.values import Parameter

Point = dict[str, Parameter]
Space = Mapping[str, Range | Choices]

RANDOM_TRIALS = 8  # before the model of the space is trusted
REDRAWS = 20

optuna.logging.set_verbosity(optuna.logging.ERROR)


@dataclass(frozen=True)
class Trial:
    point: Point
    gain: float | None  # higher is better, and -inf is a failure; None while it runs


def suggestions(space: Space, trials: list[Trial], seed: int) -> Iterator[Point]:
    """Untried points, the most promising first. It ends only when a finite space has none left."""
    tried = {_identity(trial.point) for trial in trials}
    for point in itertools.chain(_drawn(space, trials, seed), _grid(space)):
        if (identity := _identity(point)) not in tried:
            tried.add(identity)
            yield point


def _drawn(space: Space, trials: list[Trial], seed: int) -> Iterator[Point]:
    distributions = {name: _distribution(values) for name, values in space.items()}
    sampler = optuna.samplers.TPESampler(seed=(seed + len(trials)) % 2**32, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for trial in trials:
        if trial.gain is not None:
            params = {name: _encoded(space[name], value) for name, value in trial.point.items()}
            study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=trial.gain))
    for attempt in range(REDRAWS):
        if attempt == 2:  # the model keeps returning to tried points
            study.sampler = optuna.samplers.RandomSampler(seed=(seed + len(trials)) % 2**32)
        yield {name: _decoded(space[name], value) for name, value in study.ask(distributions).params.items()}


def _grid(space: Space) -> Iterator[Point]:
    axes: list[list[Parameter]] = []
    for values in space.values():
        if isinstance(values, Choices):
            axes.append(list(values.choices))
        elif step := values.step or int(values.integer):
            count = min(int((values.high - values.low) / step + 1e-9) + 1, 100_000)
            axes.append([_decoded(values, values.low + index * step) for index in range(count)])
        else:
            return
    for combination in itertools.product(*axes):
        yield dict(zip(space, combination, strict=True))


def _distribution(values: Range | Choices) -> BaseDistribution:
    if isinstance(values, Choices):  # by position, since to Python 1, 1.0 and true are one choice
        return CategoricalDistribution(range(len(values.choices)))
    if values.integer:
        return IntDistribution(int(values.low), int(values.high), log=values.log, step=int(values.step or 1))
    return FloatDistribution(values.low, values.high, log=values.log, step=values.step)


def _encoded(values: Range | Choices, value: Parameter) -> Parameter:
    return [repr(choice) for choice in values.choices].index(repr(value)) if isinstance(values, Choices) else value


def _decoded(values: Range | Choices, drawn: float) -> Parameter:
    if isinstance(values, Choices):
        return values.choices[int(drawn)]
    if values.integer:
        return int(drawn)
    # Four digits make a patch that a person can read; a narrow range or a step needs more.
    coarse = not values.step and values.high - values.low > 0.2 * max(abs(values.low), abs(values.high))
    return float(min(max(float(f"{drawn:.{4 if coarse else 12}g}"), values.low), values.high))


def _identity(point: Point) -> str:
    return json.dumps(point, sort_keys=True)
