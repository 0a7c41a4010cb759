import json
import os
import random
import signal

import pytest

from tests import toy

pytestmark = pytest.mark.slow


def held_at_the_gate(project, *before):
    process = project.start(*before)
    toy.eventually(lambda: len(project.starts()) >= 4 or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    return process


def assert_each_payload_ran_once(project):
    runs = project.campaign.runs.values()
    assert all(run.complete and run.attempt == 1 for run in runs)
    assert sorted(project.starts().values()) == [1] * len(runs)


def test_ctrl_c_leaves_jobs_running_and_the_same_command_resumes(project):
    process = held_at_the_gate(project.write_counted(prose=f"The record will redact hf_{'a' * 34}."))

    os.killpg(process.pid, signal.SIGINT)
    out, err = process.communicate()

    assert process.returncode == 130
    assert "The same command resumes" in err
    assert "Traceback" not in err
    assert (json.loads(out)["state"], json.loads(out)["coordinator"]) == ("running", None)
    assert "Nothing is driving this campaign" in project.command("status").stdout
    project.open_gate()
    assert project.run()["verdict"] == "improved"
    assert_each_payload_ran_once(project)


def test_kill_9_loses_nothing_and_later_edits_do_not_reach_the_campaign(project):
    process = held_at_the_gate(project.write_counted())

    os.killpg(process.pid, signal.SIGKILL)
    toy.write(project.folder, {"train.py": "raise SystemExit(1)"})
    project.open_gate()

    assert project.run()["verdict"] == "improved"
    assert "goes on with the files as they were" in project.stderr
    assert_each_payload_ran_once(project)


def test_sigterm_ends_a_background_run_whose_brief_then_cannot_be_swapped(project):
    process = held_at_the_gate(project.write_counted(), "sh", "-c", 'trap "" INT; exec "$@"', "sh")

    process.terminate()
    assert process.wait() == 130
    events = project.campaign.seq
    project.write_counted(budget="{runs: 30}")

    assert "not the brief of the unfinished campaign" in project.run(status=2)["problems"][0]["message"]
    assert project.campaign.seq == events


def test_of_two_runs_at_once_one_drives_and_the_other_names_it(project):
    project.write_counted()
    both = project.start(), project.start()

    [loser] = toy.eventually(lambda: [process for process in both if process.poll() is not None])
    [winner] = set(both) - {loser}

    assert loser.returncode == 1
    assert f"in use by labhand's process {winner.pid}" in json.loads(loser.communicate()[0])["reason"]
    project.open_gate()
    assert json.loads(winner.communicate()[0])["verdict"] == "improved"
    assert_each_payload_ran_once(project)


@pytest.mark.long
@pytest.mark.timeout(1200)
def test_a_campaign_killed_again_and_again_runs_each_payload_once(project):
    project.write_counted(budget="{runs: 120}").open_gate()
    kills = 0

    def events():
        return sum(file.read_bytes().count(b"\n") for file in project.state.glob("record/events/*.jsonl"))

    while not (project.campaign and project.campaign.ended):
        goal, process = events() + random.randint(1, 20), project.start()
        toy.eventually(lambda goal=goal, process=process: events() >= goal or process.poll() is not None)
        process.kill()
        assert process.wait() in (0, -signal.SIGKILL), process.communicate()
        kills += 1

    assert project.run()["verdict"] == "improved"
    assert kills > 10
    assert_each_payload_ran_once(project)
