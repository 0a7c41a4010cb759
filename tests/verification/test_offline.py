import copy as copying
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from labhand.cli import main
from labhand.store.code import Code
from tests.local.project import contents
from tests.verification.conftest import CAMPAIGNS, verify

pytestmark = pytest.mark.slow


def of(events, kind, **facts):
    return [one for one in events if one["type"] == kind and facts.items() <= one.items()]


def changed(kind, path, value, which=0, **facts):
    """Sets one field of one event. `value` may be a function of all the events."""

    def change(events):
        holder, (*steps, last) = of(events, kind, **facts)[which], path.split(".")
        for step in steps:
            holder = holder[step]
        holder[int(last) if last.isdigit() else last] = value(events) if callable(value) else value

    return lambda state: state.edit_journal(change)


def journal(change):
    return lambda state: state.edit_journal(change)


def text(name, old, new):
    return lambda state: state.replace(name, old, new)


def written(pattern, content="{}", name=""):
    def write(state):
        file = next(state.path.glob(pattern)) / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(content)

    return write


def without_line(state):
    file = state.record / "events/000000.jsonl"
    lines = file.read_text().splitlines(keepends=True)
    file.write_text("".join(lines[:4] + lines[5:]))


def one_more(purpose):
    def add(events):
        last = of(events, "run-requested", purpose=purpose)[-1]
        events.insert(events.index(last) + 1, last | {"run": "r99"})

    return journal(add)


def planned_afterwards(events):
    events.remove(plan := of(events, "certification-planned")[0])
    events.insert(events.index(of(events, "concluded")[0]), plan)


def planned_twice(events):
    plan = of(events, "certification-planned")[0]
    events.insert(events.index(plan), plan | {"seeds": [1, 2, 3]})


def left_out(events):
    of(events, "certification-planned")[0]["seeds"].append(12345)


def worse_candidate(key, value):
    def change(events):
        run = of(events, "run-requested", purpose="certify", candidate="c1")[0]["run"]
        of(events, "run-ended", run=run)[0]["receipt"]["metrics"][key] = value

    return journal(change)


def unended(events):
    del events[events.index(of(events, "concluded")[0]) :]


def twin_run(events):
    first = of(events, "run-requested")[0]
    events.insert(events.index(first), copying.deepcopy(first))


def protected_change(state):
    code, candidate = Code(state.path / "code.git"), state.campaign.candidates["c1"].commit
    forged = code.commit(code.tree_with(candidate, "rules.txt", b"Anything goes.\n"), [candidate], "Cheat")
    file = state.record / "events/000000.jsonl"
    file.write_text(file.read_text().replace(candidate, forged))


def lost_commit(state):
    commit = state.campaign.candidates["c1"].commit
    (state.path / "code.git/objects" / commit[:2] / commit[2:]).unlink()


def other_artifact(state):
    folder = shutil.copytree(
        state.campaign.artifacts["table"].path, state.path / "artifact", copy_function=shutil.copyfile
    )
    (folder / "table.txt").write_text("other rows")
    changed("run-ended", "receipt.artifact.path", str(folder), run="r1")(state)


def shared_seed(events):
    return events[0]["seeds"][0]


TAMPERINGS = [
    ("optimize", without_line, "journal", "event 5 should be here"),
    ("optimize", text("record/events/000000.jsonl", '"run-admitted"', '"run-blessed"'), "journal", "not an event"),
    ("optimize", changed("run-ended", "run", "r77"), "journal", "there is no 'r77'"),
    ("sweep", one_more("sweep"), "journal", "no receipt for r99"),
    ("sweep", journal(twin_run), "journal", "there already is a r1"),
    ("sweep", written("record/runs/000/r1/run/out/results.json"), "hashes", "does not have the hash in r1's"),
    ("sweep", written("record/runs/000/r1/log.txt"), "hashes", "does not have the hash in r1's"),
    ("sweep", written("runs/*/*/run/out/large.bin"), "hashes", "does not have the hash"),
    ("sweep", written("record/runs/000/r1/run/out", name="plot.png"), "hashes", "does not list it"),
    ("sweep", written("record/runs/000", name="r9/README.md"), "hashes", "no such run"),
    ("investigate", other_artifact, "hashes", "hash of artifact table"),
    ("sweep", changed("run-ended", "receipt.metrics.loss", 0.5), "metrics", "it has loss 0.5, and the run gave"),
    ("sweep", changed("run-ended", "receipt.metrics.made_up", 1.0), "metrics", "the run gave None"),
    ("optimize", worse_candidate("loss", 0.001), "metrics", "it has loss 0.001"),  # which came from the log
    ("optimize", lost_commit, "code", "is not in"),
    ("optimize", protected_change, "code", "the protected rules.txt"),
    ("optimize", changed("run-requested", "spec.commit", "f" * 40), "code", "r1 tested ffffffffffff"),
    ("optimize", text("result.patch", '"x": 3', '"x": 4'), "code", "not the diff of c1"),
    ("optimize", changed("certification-planned", "seeds.0", shared_seed), "seeds", "is not fresh: r1"),
    ("optimize", journal(planned_afterwards), "seeds", "no seeds had been recorded"),
    ("optimize", journal(planned_twice), "seeds", "this is its second"),
    ("optimize", changed("run-requested", "spec.seed", 7, purpose="certify"), "seeds", "has seed 7, where"),
    ("optimize", changed("run-requested", "spec.command", "true", purpose="certify"), "seeds", "not the brief's run"),
    ("optimize", one_more("certify"), "seeds", "r99 was added"),
    ("optimize", journal(left_out), "seeds", "6 complete runs, and 8 were planned"),
    ("investigate", changed("test-registered", "seeds.0", shared_seed), "seeds", "r1 had it"),
    ("investigate", changed("run-requested", "spec.seed", 7, purpose="test"), "seeds", "has seed 7, where"),
    ("investigate", changed("run-requested", "spec.command", "true", purpose="test"), "seeds", "not a run that x1"),
    ("investigate", one_more("test"), "seeds", "r99 was added"),
    ("falsify", changed("hypothesis-committed", "seed", shared_seed), "seeds", "is not fresh"),
    ("optimize", changed("certification-planned", "error", 0.025), "errors", "its share is 0.0125"),
    ("investigate", changed("test-registered", "error", 0.05), "errors", "its share is 0.0125"),
    ("optimize", changed("opened", "slots", 1), "budget", "all 1 slots taken"),
    ("optimize", changed("opened", "brief.budget.runs", 8), "budget", "all 8 runs"),
    ("optimize", changed("opened", "brief.budget.cpu_hours", 0.02), "budget", "spent and reserved"),
    ("optimize", changed("run-admitted", "reservation.cpu_hours", 0), "budget", "more than it reserved"),
    ("sweep", changed("run-ended", "receipt.cost.cpu_hours", 1e6, -1), "budget", "had spent 1e+06 CPU-hours"),
    ("optimize", changed("model-used", "input_tokens", 10**12), "budget", "t2 made a model request"),
    ("optimize", changed("model-used", "usd", 1e6), "budget", "t2 made a model request"),
    ("optimize", changed("concluded", "interval.low", 9.5), "verdicts", "low is recorded as 9.5"),
    ("optimize", worse_candidate("loss", 100.0), "verdicts", "the receipts give not-confirmed"),
    ("optimize", worse_candidate("accuracy", 0.1), "verdicts", "below its guard"),
    ("investigate", changed("test-registered", "terms.rule", "a.loss > b.loss"), "verdicts", "give failed"),
    ("investigate", changed("test-registered", "by_researcher", True), "verdicts", "given as the brief's test"),
    ("investigate", changed("candidate-judged", "turn", "t1", standing="accepted"), "verdicts", "not by a critic"),
    ("falsify", changed("hypothesis-committed", "refuted_if", "peak > 6"), "verdicts", "give supported by r1"),
    ("falsify", changed("run-ended", "receipt.metrics.peak", 9.0, run="r2"), "verdicts", "may be a counterexample"),
    ("falsify", changed("concluded", "verdict", "repaired"), "verdicts", "the receipts give falsified"),
    ("sweep", changed("run-ended", "receipt.status", "incomplete"), "verdicts", "the receipts give incomplete"),
    ("investigate", changed("finding-posted", "text", "It is {r1.height}."), "account", "cannot be filled in"),
    ("investigate", changed("work-finished", "account.answer", "{r50.loss}"), "account", "r50 is not a complete"),
    ("investigate", text("record/README.md", "[5]", "[6]"), "pages", "[6]"),
    ("investigate", text("report.html", ">5<", ">6<"), "pages", ">6<"),
    ("optimize", text("pull-request.md", "97.5%", "99.5%"), "pages", "99.5%"),
    ("falsify", text("record/README.md", "**Falsified.", "**Supported."), "pages", "Supported"),
    ("sweep", text("record/runs/000/r1/README.md", "| peak | 5.0", "| peak | 6.0"), "pages", "6.0"),
    ("sweep", text("results.csv", ",5.0,", ",6.0,"), "pages", "6.0"),
    ("sweep", journal(unended), "pages", "has not ended"),
]


@pytest.mark.parametrize(("kind", "tamper", "check", "words"), TAMPERINGS, ids=[" ".join(t[2:]) for t in TAMPERINGS])
def test_a_tampering_is_caught_by_its_own_check(copy, kind, tamper, check, words):
    tamper(state := copy(kind))

    failures = verify(state.path, status=1)["failures"]

    assert any(one["check"] == check and words in one["cause"] and one["place"] for one in failures), failures


@pytest.mark.parametrize("kind", CAMPAIGNS)
def test_a_clean_state_folder_holds_in_full_and_is_left_as_it_was(copy, kind):
    before = contents((state := copy(kind)).path)

    found = verify(state.path)

    assert not [name for name, one in found["checks"].items() if one["not_checked"] and name != "account"], found
    assert all(found["checks"][name]["passed"] for name in ("hashes", "metrics", "code", "budget", "verdicts", "pages"))
    assert contents(state.path) == before


def test_an_agents_own_figures_are_listed_and_not_passed(copy):
    found = verify((state := copy("investigate")).path)

    assert found["own_figures"] == {"the account's answer": ["7", "42%"]}
    assert found["checks"]["account"]["passed"] == 1 + len(state.campaign.findings) > 1


def test_what_a_bare_record_lacks_is_counted_and_a_clone_gives_the_code(copy, made, tmp_path):
    state = copy("optimize")
    subprocess.run(["git", "init", "-q", clone := tmp_path / "clone"], check=True)
    shutil.copytree(state.path / "code.git/objects", clone / ".git/objects", dirs_exist_ok=True)
    bare = state.record.rename(tmp_path / "pulled")

    alone, with_code = verify(bare)["checks"]["code"], verify(bare, "--code", clone)["checks"]["code"]

    assert (alone["passed"], sum(alone["not_checked"].values())) == (0, 2)
    assert (with_code["passed"], with_code["not_checked"]) == (2, {})


def test_absent_outputs_are_not_checked_and_never_pass(copy):
    state = copy("sweep")
    whole = verify(state.path)["checks"]
    for folder in state.path.glob("runs/*/*/run"):
        shutil.rmtree(folder)
    (state.record / "runs/000/r1/run/out/results.json").unlink()

    checks = verify(state.path)["checks"]

    assert checks["hashes"]["not_checked"] == {"outputs that are not at hand": 3}
    assert checks["hashes"]["passed"] == whole["hashes"]["passed"] - 5
    assert (checks["metrics"]["passed"], sum(checks["metrics"]["not_checked"].values())) == (1, 1)


def test_a_failure_is_printed_with_its_place(copy):
    (state := copy("sweep")).replace("record/runs/000/r2/run/out/results.json", "5.0", "6.0")

    printed = CliRunner().invoke(main, ["verify", str(state.record)]).output

    assert "FAILED hashes" in printed and "runs/000/r2/run/out/results.json: it does not have the hash" in printed
    assert printed.endswith("The record does not hold.\n")


def test_what_is_no_record_is_refused(copy, tmp_path):
    state = copy("sweep")
    shutil.copytree(state.record, tmp_path / "results/toy-1-abc")
    for arguments, words in [
        ([tmp_path / "nothing"], "no campaign's record"),
        ([tmp_path / "results"], "toy-1-abc"),
        ([state.path, "r1"], "add --rerun"),
        ([state.path, "--code", tmp_path], "not the top of a git clone"),
    ]:
        assert words in verify(*arguments, status=2)["problems"][0]["message"]
