"""Scripted researchers for the examples. Their programs really compute; they know only their prompts and replies."""

import re
from importlib.resources import files

from tests.scripts import candidate_in, is_critic
from tests.standins.model import call

ORBIT = """\
import json, math, os, random, sys
e, dt = random.Random(os.environ["LABHAND_SEED"]).uniform(0.2, 0.3), 2 * math.pi / 1000
x, v, errors = complex(1 - e), 1j * math.sqrt((1 + e) / (1 - e)), []
pull = lambda x: -x / abs(x) ** 3
for step in range(10_000):
    if sys.argv[1] == "euler":
        x, v = x + dt * v, v + dt * pull(x)
    else:
        v += dt / 2 * pull(x)
        x += dt * v
        v += dt / 2 * pull(x)
    errors.append(abs(abs(v) ** 2 - 2 / abs(x) + 1))
with open(os.environ["LABHAND_OUT"] + "/progress.jsonl", "w") as file:
    file.writelines(json.dumps({"step": step, "error": errors[step]}) + "\\n" for step in range(0, 10_000, 25))
json.dump({"drift": max(errors)}, open(os.environ["LABHAND_OUT"] + "/results.json", "w"))
"""
PLOT = """\
import json, math, os, struct, sys, zlib
rows = [bytearray(b"\\xff" * 1200) for _ in range(200)]
for run, colour in zip(sys.argv[1:], (b"\\xcf\\x22\\x2e", b"\\x09\\x69\\xda")):
    for x, line in enumerate(open(f"{os.environ['LABHAND_ARTIFACTS']}/{run}/progress.jsonl")):
        y = int(-20 * math.log10(max(json.loads(line)["error"], 1e-9)))
        for row in rows[y : y + 3]:
            row[3 * x : 3 * x + 3] = colour
chunk = lambda data: struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))
header, pixels = struct.pack(">2I5B", 400, 200, 8, 2, 0, 0, 0), zlib.compress(b"".join(b"\\0" + row for row in rows))
with open(os.environ["LABHAND_OUT"] + "/energy.png", "wb") as file:
    file.write(b"\\x89PNG\\r\\n\\x1a\\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + pixels) + chunk(b"IEND"))
"""
NEXT_BRIEF = """\
---
kind: optimize
metric: {name: drift, goal: minimize}
run: python3 orbit.py leapfrog
budget: {runs: 40}
---
# Lower leapfrog's drift

Keep the number of force evaluations as it is.
"""
PRIMES = """\
import json, os, sys
last = int(sys.argv[1])
composite = [n for n in range(last + 1) if any((n * n + n + 41) % d == 0 for d in range(2, n + 2))]
found = {"last": last, "composites": len(composite), **({"first": composite[0]} if composite else {})}
json.dump(found, open(os.environ["LABHAND_OUT"] + "/results.json", "w"))
"""


def example(name):
    return (files("labhand") / "examples" / name / "BRIEF.md").read_text()


def complete(turn):
    return re.findall(r"^- (r\d+) \(.*\): complete", turn.prompt, re.MULTILINE)


def is_waiting(turn):
    return "under way" in turn.prompt


def held(turn):
    return re.search(r"Your checkout holds (\w+)", turn.prompt)[1]


def propose(**programs):
    for name, source in programs.items():
        yield call("write_file", path=f"{name}.py", content=source)
    return candidate_in((yield call("propose", title="Write the code", rationale="The brief needs it.")))


def accept_all(turn):
    yield call("verdict", accept=True, reasons="The code computes what it says.")


def crew(implementer, critic=accept_all):
    """The implementer does nothing until all of its runs have ended, and the director nothing at all."""

    def script(turn):
        if is_critic(turn):
            return critic(turn)
        return None if is_waiting(turn) or "decide" in turn.tools else implementer(turn)

    return script


def orbit(turn):
    done, arms = complete(turn), {name: f"python3 orbit.py {name}" for name in ("euler", "leapfrog")}
    if not done:
        code = yield from propose(orbit=ORBIT, plot=PLOT)
        yield [call("run", candidate=code, command=command) for command in arms.values()]
    elif len(done) == 2:
        assert "error" in (yield call("curves", runs=done))
        yield call("run", candidate=held(turn), command=f"python3 plot.py {' '.join(done)}", uses=done)
    elif "start_briefs_test" in turn.tools:
        first, second, plot = done
        assert "matches the hash" in (yield call("figure", run=plot, path="energy.png"))
        finding = f"Euler's error (red) grows to {{{first}.drift}}; leapfrog's (blue) stays below {{{second}.drift}}."
        yield call("post_finding", finding=finding, figures=[f"{plot}/energy.png"])
        assert "has no result yet" in (yield call("finish", summary="Leapfrog."))
        assert "Registered" in (yield call("start_briefs_test", candidate=held(turn), arms=arms))
    else:
        answer = f"Leapfrog does. In a first look, Euler drifted {{{done[0]}.drift / {done[1]}.drift}} times as far."
        more = {"limits": "Only one step size was tried.", "next_steps": "Tune the step.", "next_brief": NEXT_BRIEF}
        yield call("finish", summary=answer, **more)


def checking_critic(turn):
    listed = yield call("read_output", run=complete(turn)[-1], path="results.json")
    yield call("verdict", accept="drift" in listed, reasons="Both methods are as named.", objections=["No RK4?"])


def primes(turn):
    terms = {"prediction": "No n in a range gives a composite.", "refuted_if": "composites > 0", "simulation": False}
    if "- h1" not in turn.prompt:
        code = yield from propose(primes=PRIMES)
        yield call(
            "commit_hypothesis", statement="n² + n + 41 is always prime.", scope="All n.", candidate=code, **terms
        )
        yield call("probe", hypothesis="h1", command="python3 primes.py 100")
    elif "- h1: open" in turn.prompt:
        yield call("conclude", hypothesis="h1", argument=f"It is composite at n = {{{complete(turn)[0]}.first}}.")
    elif "- h2" not in turn.prompt:
        repair = terms | {"parent": "h1", "candidate": held(turn), "scope": "Small n.", "change": "Bound n."}
        repair["statement"] = "n² + n + 41 is prime for n from 0 to 39."
        assert "would refute this too" in (yield call("commit_hypothesis", **repair))
        yield call("commit_hypothesis", within="last <= 39", **repair)
        assert "no run since" in (yield call("conclude", hypothesis="h2", argument="The first search covered it."))
        yield call("probe", hypothesis="h2", command="python3 primes.py 39")
    elif "): open" in turn.prompt:
        yield call("conclude", hypothesis="h2", argument="Every n in the scope was tried.")
    else:
        first, second = complete(turn)
        yield call("finish", summary=f"It fails at n = {{{first}.first}}, and holds up to {{{second}.last}}.")
