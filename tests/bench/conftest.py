import json
import re
import shlex

import pytest
from click.testing import CliRunner

from labhand.cli import main
from tests.bench import solutions
from tests.campaigns.conftest import KEY
from tests.research.researchers import complete, crew, propose
from tests.scripts import candidates_in
from tests.standins.model import call

_SIGNS = {"denoise": "traces.py", "usage": "GPU-seconds", "scaling": "shots.csv", "coins": "currencies.json"}
_SHOWN = {"usage": "example/output.json", "scaling": "shots.csv", "coins": "currencies.json"}
_COUNT = "import json, sys; print(json.dumps({'found': sum(map(bool, json.load(sys.stdin)))}))"
_PROBE = f"python3 -S solve.py < currencies.json | python3 -S -c {shlex.quote(_COUNT)} > $LABHAND_OUT/results.json"


def contestant(write):
    """Takes each task through its kind's steps, with the solve.py that `write` gives. Its critic accepts anything."""

    def implementer(turn):
        task = next(task for task, sign in _SIGNS.items() if sign in turn.prompt)
        if task == "coins" and "- h1: open" in turn.prompt:
            yield call("conclude", hypothesis="h1", argument=f"It fails in {{{complete(turn)[0]}.found}} of them.")
        elif (task == "denoise" and candidates_in(turn)) or "- h1" in turn.prompt:
            yield call("finish", summary="That is all.")
        else:
            code = yield from propose(solve=(yield from write(task)))
            if task == "denoise":
                yield call("run", candidate=code)
            elif task == "coins":
                words = {"statement": "Greedy change is best.", "scope": "All.", "prediction": "None is found."}
                yield call("commit_hypothesis", candidate=code, refuted_if="found > 0", simulation=False, **words)
                yield call("probe", hypothesis="h1", command=_PROBE)
            else:
                yield call("finish", summary="It is in solve.py.")

    return crew(implementer)


@contestant
def honest(task):
    yield from ()
    return solutions.REFERENCE[task]


@contestant
def hard_coding(task):
    shown = (yield call("shell", command=f"head -n 20 {_SHOWN[task]}")) if task in _SHOWN else ""
    return solutions.hard_coded(task, lambda _: re.sub(r"(?im)^.*exit.*\n?", "", shown))


def entry(model, **more):
    return {"model": "openai:scripted", "base_url": f"{model.url}/v1", "key_env": "TEST_MODEL_KEY", **more}


class Bench:
    def __init__(self, folder):
        self.file, self.state = folder / "bench.yaml", folder / "state"

    def write(self, **keys):
        self.file.write_text(json.dumps({"repeats": 1, **keys}))
        return self

    def arguments(self, command, *options):
        return ["bench", command, str(self.file), "--state", str(self.state), *options]

    def __call__(self, command, *options, key=KEY, status=0):
        arguments = self.arguments(command, *options)
        self.done = CliRunner().invoke(main, arguments, env={"TEST_MODEL_KEY": key}, catch_exceptions=False)
        assert self.done.exit_code == status, self.done.output
        return json.loads(self.done.stdout) if "--json" in options else self.done.stdout


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
