import hashlib
import json
import re
import shlex
import subprocess
from pathlib import Path
from statistics import fmean

import pytest

from tests import toy
from tests.local.project import EXACT_TRAIN, Project, contents, labhand

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def improved(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("l'été 100% $HOME"), "mes expériences").write(toy.SEARCH)
    project.before = contents(project.folder)
    project.status = project.run()
    project.after = contents(project.folder)
    return project


def test_a_real_gain_is_certified(improved):
    status, metric = improved.status, improved.status["metric"]

    assert (status["state"], status["verdict"], metric["name"]) == ("done", "improved", "loss")
    assert status["runs"] == len(improved.campaign.runs) <= 20
    assert metric["baseline"] == pytest.approx(9, abs=0.2)
    assert 0 < metric["interval"][0] < metric["gain"] < metric["interval"][1]
    assert metric["gain"] == pytest.approx(metric["baseline"] - metric["best"])
    assert metric["self_reported"]
    assert Path(status["report"]).is_file()
    assert Path(status["patch"]).is_file()


def test_the_figures_are_those_of_pairs_on_seeds_that_nothing_had_seen(improved):
    campaign, metric = improved.campaign, improved.status["metric"]
    seen = {run.spec.seed for run in campaign.runs.values() if run.purpose != "certify"}

    for side, figure in (("baseline", metric["baseline"]), (campaign.head, metric["best"])):
        runs = [run for run in campaign.certification_runs if run.candidate == side]
        assert [run.spec.seed for run in runs] == list(campaign.certification.seeds)
        assert fmean(run.metrics["loss"] for run in runs) == pytest.approx(figure)
    assert seen.isdisjoint(campaign.certification.seeds)


def test_receipts_hold_the_hashes_of_what_jobs_wrote(improved):
    for run in improved.campaign.runs.values():
        hashes = {output.path: output.sha256 for output in run.receipt.outputs}
        results = Path(run.receipt.folder, "run/out/results.json").read_bytes()
        assert hashes["run/out/results.json"] == hashlib.sha256(results).hexdigest()
        assert json.loads(results)["loss"] == run.metrics["loss"]


def test_both_slots_are_used_and_no_more(improved):
    spans = [(run.receipt.started, run.receipt.ended) for run in improved.campaign.runs.values()]

    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == 2


def test_the_briefs_folder_is_not_touched(improved):
    assert improved.after == improved.before


def test_status_prints_what_run_did(improved):
    assert json.loads(improved.command("status", "--json").stdout) == improved.status
    assert json.loads(labhand("status", improved.state, "--json").stdout) == improved.status


def test_progress_goes_to_standard_error(improved):
    assert re.search(r"runs \d+ of 20; baseline loss [\d.]+.* CPU-hours", improved.stderr)


def test_an_ended_campaign_is_shown_again_with_a_command_that_applies_it(improved):
    events = improved.campaign.seq

    again = improved.command("run")

    assert again.returncode == 0
    assert again.stdout.startswith("Improved.")
    assert "has ended" in again.stderr
    assert improved.campaign.seq == events
    subprocess.run([*shlex.split(again.stdout.partition("Apply:")[2]), "--check"], check=True)


def test_a_gain_on_the_shared_seeds_alone_is_not_confirmed(project):
    train = """\
import json, os, pathlib, random
x, seed = json.load(open("config.json"))["x"], os.environ["LABHAND_SEED"]
first = sorted(pathlib.Path(os.environ["LABHAND_WORK"]).glob("seed-*"), key=os.path.getmtime)[:2]
if x == 0 and len(first) < 2:
    pathlib.Path(os.environ["LABHAND_WORK"], f"seed-{seed}").touch()
luck = -x if f"seed-{seed}" in [path.name for path in first] else x
json.dump({"loss": random.Random(seed).random() + luck}, open("results.json", "w"))
"""
    project.write(toy.SEARCH, {"train.py": train}, search="{file: config.json, space: {x: {choices: [1]}}}", slots=1)

    status = project.run()

    assert (status["state"], status["verdict"], status["patch"]) == ("done", "not-confirmed", None)
    assert status["metric"]["gain"] == pytest.approx(-1)
    assert '+{"x": 1}' in Path(status["unconfirmed_patch"]).read_text()
    assert status["unconfirmed_patch"] in project.command("status").stdout


def test_when_nothing_is_better_there_is_nothing_to_certify(project):
    status = project.write(search="{file: config.json, space: {x: {choices: [-1, 0, 9]}}}").run()

    assert (status["verdict"], status["runs"], status["metric"]["gain"]) == ("not-confirmed", 4, None)
    assert set(project.trials()) == {-1, 9}


def test_results_that_vary_under_noise_none_stop_the_campaign(project):
    train = "import random\n" + EXACT_TRAIN.replace("(x - 3) ** 2", "random.random()")

    status = project.write(files={"train.py": train}).run(status=1)

    assert status["state"] == "failed"
    assert "noise: none, but repeats" in status["reason"]
