import pytest

from tests import toy
from tests.local.project import EXACT_TRAIN, commit_all

pytestmark = pytest.mark.slow

FLAKY = """\
case $(cat config.json) in
    *crash*) echo '{"loss": 0}' >results.json; echo 'CUDA error'; exit 3 ;;
    *signal*) kill -9 $$ ;;
    *silent*) ;;
    *other*) echo '{"accuracy": 1}' >results.json ;;
    *nan*) echo '{"loss": NaN}' >results.json ;;
    *text*) echo '{"loss": "low"}' >results.json ;;
    *huge*) echo '{"loss": 0}' >results.json; truncate -s 8G results.json ;;
    *good*) echo '{"loss": 1}' >results.json ;;
    *slow*) echo '{"loss": 0}' >results.json; sleep 600 ;;
    *) echo '{"loss": 2}' >results.json ;;
esac
"""


def search_among(*choices):
    return f"{{file: config.json, space: {{x: {{choices: {list(choices)}}}}}}}"


def test_a_run_without_a_finite_number_of_its_own_is_never_a_result(project):
    problems = {
        "crash": "its command exited with status 3",
        "signal": "its command exited with status 137",
        "silent": "it wrote no results.json",
        "other": 'results.json has no "loss". It has accuracy',
        "huge": "results.json is larger than 1 MB",
        "nan": "loss is NaN",
        "text": 'loss is "low"',
    }
    stale = '{"loss": -100}'
    project.write(
        files={"run.sh": FLAKY, "results.json": stale}, run="sh run.sh", search=search_among(*problems, "good")
    )
    commit_all(project.folder)

    status = project.run()

    assert (status["verdict"], status["metric"]["best"], status["incomplete_runs"]) == ("improved", 1, len(problems))
    for choice, problem in problems.items():
        [run] = project.trials()[choice].screens
        assert (run.receipt.status, run.metrics) == ("incomplete", {})
        assert problem in run.receipt.problem
    assert project.trials()["crash"].screens[0].receipt.log_tail.strip() == "CUDA error"


def test_a_run_past_its_time_limit_is_incomplete_and_the_summary_says_why(project):
    project.write(files={"run.sh": FLAKY}, run="sh run.sh", search=search_among("slow"), resources="{time: 3s}")

    done = project.command("run")

    assert done.returncode == 0
    assert done.stdout.startswith("Not confirmed.")
    assert "r3: it passed its time limit of 3s" in done.stdout


def test_a_baseline_that_cannot_run_ends_the_campaign_until_it_is_mended(project):
    failed = project.write(files={"train.py": "import torchh"}).run(status=1)

    assert (failed["state"], failed["verdict"], failed["runs"]) == ("failed", None, 2)
    assert "No module named 'torchh'" in failed["log_tail"]
    assert "No module named 'torchh'" in project.stderr
    assert "work from a clean copy" in project.stderr

    toy.write(project.folder, {"train.py": EXACT_TRAIN})

    assert project.run()["verdict"] == "improved"
    assert (project.state / "earlier" / failed["id"] / "report.html").is_file()


def test_an_environment_that_cannot_be_built_ends_the_campaign_with_uvs_words(project):
    project.write(files={"pyproject.toml": '[project]\nname = "toy"\nversion = one\n'})

    status = project.run(status=1)

    assert "its environment cannot be built" in status["reason"]
    assert "version = one" in status["log_tail"]
