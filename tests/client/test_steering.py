"""`steer`, `pause`, `resume`, `stop` and `capacity`, and waking the lab."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from labhand.client import steering
from labhand.github import speech
from tests import toy
from tests.client.laptop import add_board, board_comment, bot, person, show, writes

NOW = ("lab/toy#1", "--wait", "0")


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(steering, "POLL", 0.02)


def said(issue):
    return [one for one in issue.comments if one.author == "ada"]


def answered(hub, laptop, issue, answer, *arguments, **options):
    def lab():
        comment = toy.eventually(lambda: said(issue), 20)[0]
        with hub.world.lock:
            answer(comment)

    with ThreadPoolExecutor() as pool:
        answering = pool.submit(lab)
        result = laptop.json(*arguments, **options)
        answering.result()
    return result


def test_commands_are_comments_and_need_no_control_repository(laptop, issue):
    results = [laptop.json(name, *NOW) for name in ("pause", "resume", "stop")]
    laptop.labhand("steer", *NOW, "Try", "a smaller x.")
    laptop.labhand("steer", *NOW, "-", input="From\nstandard input\n")

    assert [one.body for one in said(issue)] == [
        "/pause",
        "/resume",
        "/stop",
        "Try a smaller x.",
        "From\nstandard input",
    ]
    assert all((one["answer"], one["notes"]) == ("sent", []) for one in results)


@pytest.mark.parametrize(
    "text",
    [
        "/stop",
        "@grace look",
        "// note",
        "First\n/stop",
        "> quoted",
        "<!-- labhand:status -->",
        "```\n```\n/stop",
        "A\n--\nB",
    ],
)
def test_all_of_the_guidance_is_read_as_guidance(text):
    body = steering.guidance(text)

    assert isinstance(heard := speech.read(body), speech.Guidance) and text in heard.text
    assert body[0].isalpha()


@pytest.mark.parametrize("text", [" ", "x " * 40_000, "use ghp_" + "a1" * 18], ids=["empty", "long", "secret"])
def test_bad_guidance_is_not_posted(laptop, issue, text):
    laptop.labhand("steer", *NOW, text, status=2)

    assert not said(issue)


def test_the_labs_thumb_means_accepted(hub, laptop, repo, issue):
    result = answered(hub, laptop, issue, lambda comment: comment.react(bot(repo), "+1"), "pause", "lab/toy#1")

    assert result["answer"] == "accepted"


def test_the_labs_reply_means_declined(hub, laptop, repo, issue):
    def decline(comment):
        issue.comment(bot(repo), f"<!-- labhand:reply:{comment.id} -->\nIt is not paused.")

    result = answered(hub, laptop, issue, decline, "resume", "lab/toy#1", status=1)

    assert (result["answer"], result["reply"]) == ("declined", "It is not paused.")


def test_a_bystanders_thumb_and_reply_mean_nothing(hub, laptop, issue):
    def pretend(comment):
        comment.react(person(hub, "dana"), "+1")
        issue.comment(person(hub, "dana"), f"<!-- labhand:reply:{comment.id} -->\nNo.")

    assert answered(hub, laptop, issue, pretend, "stop", "lab/toy#1", "--wait", "0.4")["answer"] == "sent"


@pytest.mark.parametrize("arrived", [True, False])
def test_a_comment_with_no_clear_answer_is_never_repeated(hub, laptop, issue, arrived):
    laptop.labhand("pause", *NOW)
    hub.fail("POST", "/comments$", after_applying=arrived)

    laptop.labhand("pause", *NOW, status=0 if arrived else 1)

    assert len(said(issue)) == 1 + arrived


def test_a_campaign_that_is_over_takes_no_command(hub, laptop, issue):
    show(hub, issue, "done", "Done.")

    assert "is over" in laptop.labhand("steer", *NOW, "More", status=2).stderr


@pytest.mark.parametrize(
    ("on_shift", "reported", "woken"), [(True, True, True), (False, True, False), (False, False, True)]
)
def test_only_a_lab_that_may_be_asleep_is_woken(hub, laptop, issue, on_shift, reported, woken):
    board = add_board(hub, on_shift=on_shift)
    if not reported:
        board.comments[0].delete(bot(board.repo))
    start = len(writes(hub))

    laptop.labhand("pause", *NOW)

    assert [one.method for one in writes(hub)[start:] if "control" in one.path] == ["POST", "DELETE"] * woken
    assert not said(board)


def test_a_lab_that_cannot_be_woken_or_wants_a_newer_client_still_gets_a_stop(hub, laptop, issue):
    add_board(hub, oldest_client="0.10")
    hub.fail("POST", "labhand-control", status=403)

    could_not_wake, too_old = laptop.json("stop", *NOW)["notes"]

    assert "could not be woken" in could_not_wake and "needs 0.10 or later" in too_old
    assert said(issue)[0].body == "/stop"


def test_capacity_shows_what_the_coordinators_say(hub, laptop):
    laptop.variables["LABHAND_CONTROL"] = "lab/labhand-control"
    assert "no board" in laptop.labhand("capacity", status=1).stderr
    title = "Tune <!-- labhand-data {} -->\x07"
    campaign = {"repository": "lab/toy", "issue": 4, "title": title, "owner": "ada", "state": "running"}
    board = add_board(hub, campaigns=[campaign], ceilings={"gpu_hours": {"used": 12.5, "limit": 1000}})
    board.comment(person(hub, "ada"), board_comment("fake", {"oldest_client": "99"}))

    shown = laptop.labhand("capacity").output

    assert "bcr slurm gpu 3 2 1 ceiling used gpu_hours 12.5 of 1,000" in " ".join(shown.split())
    assert "lab/toy#4" in shown and "\x07" not in shown and "Upgrade" not in shown
    assert [one["name"] for one in laptop.json("capacity")["coordinators"]] == ["bcr"]


def test_a_board_in_a_newer_form_asks_for_an_upgrade(hub, laptop):
    add_board(hub, oldest_client="2.0", clusters={"bcr": {}})

    assert "Upgrade" in laptop.labhand("capacity", "-R", "lab/toy", status=1).stderr
