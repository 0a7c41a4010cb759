"""What code makes of a running job's reports. Each job here is looked at every ten seconds, for up to an hour."""

import math
from random import Random

import pytest

from labhand.brief import parse
from labhand.coordinator.monitoring import matches
from labhand.record import events, fold
from labhand.record.values import Cost, Origin
from labhand.rules import health, runs
from labhand.views import progress
from tests import toy


def watch(report, seconds=3600, gpus=lambda at: [90], began=0, **keys):
    """The run, once `report(at)` has given its rows at each look."""
    brief = parse(toy.brief(toy.TASK, resources="{time: 1h}", **keys)).brief
    place = {"origin": Origin(project="toy"), "baseline": "0", "cluster": "c", "slots": 1, "longest_hold": 3600}
    campaign = fold.begin(events.Opened(id="x", title="", brief=brief, seeds=[1], **place), began)
    for event in (
        runs.request(campaign, campaign.baseline, "task", runs.spec(campaign, campaign.baseline, 1)),
        events.RunAdmitted(run="r1", seconds=3600, reservation=Cost()),
        events.RunProgressed(run="r1", running=True),
    ):
        fold.apply(campaign, event, 0)
    run, trail, rows, loads = campaign.runs["r1"], health.Trail(), [], []
    for now in range(10, seconds, 10):
        rows += report(now)
        loads.append([now, *gpus(now)])
        trail.add(now, rows[-20:])
        seen = health.observation(campaign, run, trail, now)
        for event in filter(None, [seen, *health.troubles(campaign, run, trail, loads[-200:], now)]):
            fold.apply(campaign, event, now)
    return run


def steps(place, **values):
    return lambda at: [{"step": place(at), "total": 1000, **{name: value(at) for name, value in values.items()}}]


def jittery(seed):
    """It needs 55 minutes, at a pace that varies threefold."""
    rng, done = Random(seed), [0]

    def report(at):
        done[0] += rng.uniform(0.5, 1.5) * 1000 / 330
        return [{"step": min(done[0], 1000), "total": 1000, "loss": 3 / (1 + at / 100) + rng.random()}]

    return report


HEALTHY = {
    "steady": steps(lambda at: at / 3.5),
    "compiles for ten minutes": steps(lambda at: max(at - 600, 0) / 2),
    "reports every 20 minutes": lambda at: [{"step": at / 1200, "total": 2}] * (at % 1200 == 0),
    "ramps up its time step": steps(lambda at: min(1e-6 * math.exp(at / 100), 1000)),
    "counts afresh in each epoch": steps(lambda at: at * 2 % 1000),
    "saves for long at its end": steps(lambda at: min(at, 1000)),
    "has not evaluated yet": steps(lambda at: at / 2, loss=lambda at: 1, val_loss=lambda at: math.nan),
    "overflows now and then": steps(lambda at: at / 2, grad_norm=lambda at: math.inf if at % 50 == 0 else 1),
    "has a spike": steps(lambda at: at / 2, loss=lambda at: 500 if 900 < at < 930 else 1),
    "raises its loss scale": steps(lambda at: at / 2, loss_scale=lambda at: 2 ** (at / 100)),
    "counts from 0, and saves for long": steps(lambda at: min(at, 999)),
    "warms up one term of its loss": steps(lambda at: at / 2, loss=lambda at: 1, kl_loss=lambda at: 1e-9 * at**3),
    "evaluates now and then": steps(
        lambda at: at / 2, loss=lambda at: 1, val_loss=lambda at: math.nan if at % 100 else 1
    ),
    **{
        f"has a noisy loss {n}": steps(lambda at: at / 2, loss=lambda at, n=n: Random(n + at).lognormvariate(0, 1))
        for n in range(0, 80_000, 4000)
    },
    "reports nothing": lambda at: [],
    **{f"is jittery {seed}": jittery(seed) for seed in range(20)},
}


@pytest.mark.parametrize("job", HEALTHY)
def test_a_healthy_job_is_in_no_trouble(job):
    assert watch(HEALTHY[job]).troubles == []


@pytest.mark.parametrize(
    ("kind", "by", "report", "more"),
    [
        ("too-slow", 200, steps(lambda at: at / 360), {}),
        ("too-slow", 400, steps(lambda at: at / 6), {}),
        ("too-slow", 200, lambda at: [{"step": at}], {"monitor": "{total: 1e6}"}),
        ("stall", 1420, steps(lambda at: min(at, 500)), {}),
        ("stall", 2720, steps(lambda at: 0), {}),
        ("not-a-number", 630, steps(lambda at: at / 2, loss=lambda at: 1 if at < 600 else math.nan), {}),
        ("not-a-number", 40, steps(lambda at: at / 2, loss=lambda at: math.nan), {}),
        ("diverging", 320, steps(lambda at: at / 2, residual=lambda at: math.exp(at / 100)), {}),
        ("idle-gpu", 1520, lambda at: [], {"gpus": lambda at: [math.nan, 80 if at < 600 else 0]}),
    ],
)
def test_trouble_is_seen_soon_and_once(kind, by, report, more):
    [trouble] = watch(report, **more).troubles

    assert trouble.seen.kind == kind and trouble.at <= by


def test_the_deadline_counts_as_a_limit_does():
    [trouble] = watch(steps(lambda at: at / 3), 600, began=-2400, budget="{runs: 5, deadline: 1h}").troubles

    assert "and the deadline leaves" in trouble.seen.detail


def test_the_status_forecasts_the_finish_and_says_when_progress_is_missing_or_stale():
    assert progress.words(watch(steps(lambda at: at / 3), 610)) == (
        "at 200 of 1000 (20%), and due to finish at about 1970-01-01 00:50:00 UTC"
    )
    assert progress.words(watch(steps(lambda at: min(at, 100)), 610)).endswith(
        "no progress since 1970-01-01 00:01:40 UTC"
    )
    assert progress.words(watch(lambda at: [], 610)).startswith("no progress reported")


def test_flashs_step_lines_are_read_from_its_output_and_its_log():
    log = b"""\
       n          t         dt  (         x,          y,          z) |  dt_hydro
       1 2.0000E-10 4.0000E-10  ( 4.961E-01,  3.906E-03,  0.000E+00) |  3.302E-03
 *** Wrote plotfile to sod_hdf5_plt_cnt_0001 ****
      12 1.5000E+15   49.321 2.0000E+13  (1.000E+00, 1.000E+00, 0.000E+00) |  3.302E+13
 [ 05-14-2019  10:08:38.088 ] step: n=5 t=5.368000E-08 dt=2.073600E-08
     130        NaN        NaN  ( 4.961E-01,  3.906E-03,  0.000E+00) |        NaN
"""
    *rows, last = matches(parse(toy.brief(toy.TASK, monitor="FLASH")).brief.monitor.regex, log)

    assert rows == [{"step": 2e-10, "dt": 4e-10}, {"step": 1.5e15, "dt": 2e13}, {"step": 5.368e-8, "dt": 2.0736e-8}]
    assert math.isnan(last["step"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"monitor": "warpx"}, "write flash, or a pattern"),
        ({"monitor": "'(?P<step>'"}, "not a regular expression"),
        ({"monitor": "{pattern: flash, file: ../x}"}, "only a file's name"),
        ({"monitor": "{file: x.log}"}, "Add monitor.pattern"),
        ({"director": "sometimes"}, "auto, off, or an interval"),
    ],
)
def test_bad_keys_are_refused(keys, words):
    [problem] = parse(toy.brief(toy.TASK, **keys)).problems
    assert words in problem.message
