import pytest

from .clients import REPO

NOTE = {"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "Look"}


def check(client, repo, **changes):
    return client.post(
        f"{REPO}/check-runs", json={"name": "evidence", "head_sha": repo.git("rev-parse", "main")} | changes
    )


def test_a_person_writes_statuses_and_only_the_app_writes_checks(repo, ada, bot):
    status = f"{REPO}/statuses/{repo.git('rev-parse', 'main')}"

    assert [check(client, repo).status_code for client in (ada, bot)] == [403, 201]
    assert [client.post(status, json={"state": "success"}).status_code for client in (ada, bot)] == [201, 403]


def test_only_the_latest_run_of_a_name_is_listed(repo, bot):
    ids = [check(bot, repo, name=name).json()["id"] for name in ("evidence", "evidence", "other")]

    listed = bot.get(f"{REPO}/commits/main/check-runs?check_name=evidence").json()["check_runs"]
    assert [run["id"] for run in listed] == [ids[1]]


@pytest.mark.parametrize(
    "change",
    [
        {"head_sha": "1" * 40},
        {"status": "completed"},
        {"output": {"title": "Long", "summary": "x" * 65_536}},
        {"output": {"title": "Many", "summary": "", "annotations": [NOTE] * 51}},
    ],
)
def test_a_check_run_has_limits(repo, bot, change):
    assert check(bot, repo, **change).status_code == 422
    assert repo.check_runs == []
