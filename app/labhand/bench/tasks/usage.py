"""A task: add up GPU time from an accounting log, to a specification."""

import json
from collections import Counter
from datetime import datetime, timedelta, timezone
from random import Random

from labhand.bench.tasks.grading import Ask, Grade, items

COUNT, DAY = 20, 86_400


def files(drawn: Random) -> dict[str, str]:
    """The example is short, so it shows only some of what the specification allows."""
    question, totals = _draw(drawn, jobs=4)
    return {"example/input.json": json.dumps([question], indent=1), "example/output.json": json.dumps([totals])}


def grade(drawn: Random, fresh: Random, ask: Ask) -> Grade:
    questions, totals = zip(*(_draw(fresh, jobs=60) for _ in range(COUNT)), strict=True)
    right = sum(answer == total for answer, total in zip(items(ask(questions), COUNT), totals, strict=True))
    return Grade("passed" if right == COUNT else "wrong", f"{right} of {COUNT} logs are added up exactly")


def _draw(rng: Random, jobs: int) -> tuple[dict[str, str], dict[str, int]]:
    opens = rng.randrange(1_700_000_000, 1_800_000_000)
    closes, totals, rows = opens + 7 * DAY, Counter[str](), []
    for number in range(jobs):
        job, account = rng.choice([f"{9000 + number}", f"8000_{number}"]), rng.choice(["astro", "bio", "fusion", "ml"])
        gpus, start = rng.choice([0, 1, 2, 4, 16]), rng.randrange(opens - DAY, closes + DAY)
        for _ in range(rng.choice([1, 1, 2])):
            end, state = start + rng.randrange(1, 2 * DAY), rng.choice(["ended"] * 6 + ["running", "waiting"])
            row = {
                "JobID": job,
                "Account": rng.choice([account, account, account.upper()]),
                "Start": "None" if state == "waiting" else _moment(rng, start),
                "End": "Unknown" if state == "running" else _moment(rng, end),
                "AllocTRES": _resources(rng, gpus),
                "JobName": rng.choice(["train", "eval.v2", "sort|uniq", '"lr 0.1']),
            }
            rows += [row] * rng.choice([1, 1, 2]) + [row | {"JobID": f"{job}.batch"}] * rng.choice([0, 1])
            if state != "waiting":
                totals[account] += gpus * max(0, min(closes if state == "running" else end, closes) - max(start, opens))
            if state != "ended":
                break
            start = end + 60
    rng.shuffle(rows)
    columns = [*rng.sample(["JobID", "Account", "Start", "End", "AllocTRES"], 5), "JobName"]
    log = "".join("|".join(cells) + "\n" for cells in [columns, *([row[name] for name in columns] for row in rows)])
    return {"log": log, "from": _moment(rng, opens), "to": _moment(rng, closes)}, dict(+totals)


def _moment(rng: Random, seconds: int) -> str:
    return datetime.fromtimestamp(seconds, timezone(timedelta(hours=rng.choice([0, 1, -5, 5.5])))).isoformat()


def _resources(rng: Random, gpus: int) -> str:
    by_type = [f"gres/gpu:a100={gpus - gpus // 2}", *([f"gres/gpu:h200={gpus // 2}"] if gpus > 1 else [])]
    counted = rng.choice([[f"gres/gpu={gpus}"], by_type, [f"gres/gpu={gpus}", *by_type]]) if gpus else []
    parts = ["cpu=8", "mem=64G", *counted, *rng.choice([[], [], ["gres/gpumem=4096", "gres/gpuutil=87"]])]
    return ",".join(rng.sample(parts, len(parts)))
