"""The crews at equal budget: the real coordinator, scripted 2-second turns, 10-second jobs and 8 slots."""

import itertools
import json
import re
import tempfile
import time
from pathlib import Path

from tests import toy
from tests.campaigns.conftest import Bench
from tests.scripts import candidate_in, is_critic, team
from tests.standins.model import call

SLOTS, RUNS, JOB = 8, 100, 10

DIRECTIONS = "ABC"
# Whether a direction's n-th idea gains. Taking the directions in turn gives one gain in nine ideas in both worlds.
WORLDS = {
    "even": lambda direction, n: n % 9 == 2 + 3 * DIRECTIONS.index(direction),
    "uneven": lambda direction, n: direction == "C" and n % 3 == 2,
}

# Each file in ideas/ is one change, and those whose names end in g take 1 off the loss.
TRAIN = f"""\
sleep {JOB}
noise=$(( (LABHAND_SEED + $(ls ideas | cksum | cut -d' ' -f1)) % 100 ))
echo "{{\\"loss\\": $(( 10000 - 1000 * $(ls ideas | grep -c 'g$') + noise ))e-3}}" > "$LABHAND_OUT/results.json"
"""


def implement(title):
    yield call("write_file", path=f"ideas/{title.split()[-1]}", content="\n")
    yield call("run", candidate=candidate_in((yield call("propose", title=title, rationale="It may help."))))


def solo(ideas, think):
    def script(turn):
        think()
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="It only adds a file.")
        elif "propose" in turn.tools:  # one who tries to fill the slots, and takes as long over each idea
            for number in range(max(SLOTS + 1 - turn.prompt.count("under way"), 1)):
                if number:
                    think()
                yield from implement(next(ideas))

    return script


def ideas_in(directions, gains):
    return (f"Try idea {one}{n}{'g' * gains(one, n)}" for n in itertools.count() for one in directions)


def islands(gains, think):
    teams = {one: team(ideas_in(one, gains), implement, think, at_once=4) for one in DIRECTIONS}

    def script(turn):
        island = re.search(r"^## Your island, (\w)", turn.prompt, re.MULTILINE)
        yield from teams[island[1] if island else "A"](turn)

    return script


def measure(crew, gains, turn_seconds):
    ideas = ideas_in(DIRECTIONS, gains)

    def think():
        time.sleep(turn_seconds)

    script = {"solo": solo(ideas, think), "team": team(ideas, implement, think), "islands": islands(gains, think)}[crew]
    settings = {"crew": crew, "run": "sh train.sh", "slots": SLOTS, "budget": f"{{runs: {RUNS}}}"}
    settings["directions"] = str(list(DIRECTIONS)) if crew == "islands" else None
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        status = bench.run(script, toy.brief(toy.OPTIMIZE, **settings), {"train.sh": TRAIN, "ideas/none": ""})
        campaign = bench.campaign
    # From the first idea's start to the last one's: before it there is only the baseline, and after it no budget.
    starts = [one.screens[0].receipt.started for one in campaign.candidates.values() if one.parent and one.screens]
    first, last = min(starts), max(starts)
    spans = ((run.receipt.started, run.receipt.ended) for run in campaign.runs.values() if run.receipt.started)
    busy = sum(max(min(ended, last) - max(started, first), 0) for started, ended in spans)
    turns = [turn for turn in campaign.turns.values() if turn.role != "reporter"]
    return {
        "slots busy": f"{busy / (SLOTS * (last - first)):.0%}",
        "seconds": round(campaign.ended_at - campaign.opened_at),
        "ideas": len(starts),
        "turns": len(turns),
        "turns that did nothing": sum(not turn.acted for turn in turns),
        "islands retired": [one.id for one in campaign.islands if one.retired],
        "model requests": len(bench.model.requests),
        "certified gain": round(status["metric"]["gain"], 1) if status["verdict"] == "improved" else 0,
    }


def main():
    for (world, gains), crew in itertools.product(WORLDS.items(), ("islands", "team", "solo")):
        print(f"{world}, {crew}:", json.dumps(measure(crew, gains, turn_seconds=2)), flush=True)


if __name__ == "__main__":
    main()
