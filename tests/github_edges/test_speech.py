import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from labhand.github.speech import NAMES, Command, Guidance, read

GMAIL = "\r\n\r\nOn Mon, 4 Jan 2027 at 10:02, labhand[bot] <\r\n***@***.***> wrote:\r\n\r\n> Reply\r\n> /approve\r\n"
OUTLOOK = "\n\n" + "_" * 32 + "\nFrom: labhand <notifications@github.com>\nSent: Monday\nTo: Ada\n\n/approve\n"
BARE_HEADERS = "\n\nFrom: labhand <notifications@github.com>\nSent: Monday\n\n/approve\n"


@pytest.mark.parametrize(
    "body",
    [
        *("/stop", "/STOP", "\r\n\r\n /Stop.\r\n", "/stop!!", "/stop\n\nIt is the wrong data.", "/stop\n/stop"),
        *("@labhand /stop", "@LabHand[bot], /stop", "@labhand\n/stop", "> Shall I go on?\n\n/stop"),
        *("This is going nowhere.\n/stop", "- too slow\n- too dear\n/stop", "<!-- /approve -->\n/stop"),
        *("/stop" + GMAIL, "/stop" + OUTLOOK, "/stop" + BARE_HEADERS, GMAIL + "/stop", "Thanks,\n/stop"),
        *("/stop\n-- \nAda\n/home" + GMAIL, "/stop <!-- now -->", "```\n/approve\n```\n/stop", "> Go on?\n/stop"),
    ],
)
def test_a_command_as_people_type_it(body):
    assert read(body) == Command("stop", "")


@pytest.mark.parametrize("name", NAMES)
def test_the_rest_of_the_line_is_the_arguments(name):
    assert read(f"Well.\n\n/{name}:  Try `AdamW` at 0.1 \r\nThanks") == Command(name, "Try `AdamW` at 0.1")


def test_an_unknown_command_can_be_answered():
    assert read("/Dance") == Command("dance", "")
    assert read("/aprove please") == Command("aprove", "please")
    assert read("/stpo\nIt is wrong.") == Command("stpo", "")


def test_different_commands_are_not_chosen_between():
    assert read("/pause\n/budget usd 5") == Command("several", "/pause, /budget usd 5")
    assert read("/cancel r1\n/cancel r2").name == "several"


@pytest.mark.parametrize(
    "body",
    [
        *("/scratch/data is full", "/tmp is full", "/store is slow", "/scratch/data", "/status.json is missing"),
        *("Do not /stop yet", "`/stop`", "Type `this\n/stop\n` there", "```\n/stop\n```", "    /stop"),
        *("> /stop\n\nWhy?", "<pre>\n/stop\n</pre>", "Look in\n/data", "Ask @ada", "```html\n<!-- shown -->\n```"),
        *("Try:\n- Adam\n- SGD\n\nThanks, but keep the seed.\nAll the best runs did.", "From: 0.1\nTo: 0.01"),
        *("On Monday Ada wrote:\nuse Adam", "Why does `<!--` break it?", "See [it].\n\n[it]: https://example.org"),
    ],
)
def test_guidance_is_kept_as_typed(body):
    assert read(body) == Guidance(body)


@pytest.mark.parametrize(
    "body",
    [
        *("@labhand Use Adam.", "Use <!-- not -->Adam.", "Use <!-- a\nb -->Adam.", "Use Adam.\n<!--\n\n/stop"),
        *("<!--\n/stop\n\n```\n-->\nUse Adam.", "Use Adam.\n\n[//]: # (hidden)", "Use Adam." + OUTLOOK),
        *("Use Adam.\n\nBest regards,\nAda" + GMAIL, "Use Adam.\n\nSent from my iPhone" + GMAIL),
    ],
)
def test_guidance_holds_no_hidden_text_and_no_mail(body):
    assert read(body) == Guidance("Use Adam.")


@pytest.mark.parametrize(
    "body",
    [
        *("", " \r\n", "// a note\n/stop", "@ada /stop", "@labhand-fan hello", "@labhand", "> /stop", GMAIL),
        *("> Shall I?\n\n@ada what do you think?", "<!-- /stop -->", "> Type\n> /stop"),
    ],
)
def test_some_comments_are_left_alone(body):
    assert read(body) is None


PIECES = ["<!--", "-->", "`", "```", "> ", "- ", "\n", "\r", " ", "\t", "/", "/stop", "@labhand", "On ", "wrote:"]
PIECES += ["From: @", "[", "]:", "(", '"', "<a ", "--", "a", ".", "\0", "\ud800"]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=12).map("".join)


@given(hostile)
@settings(deadline=None)
def test_reading_never_raises(body):
    assert isinstance(read(body), Command | Guidance | None)


@pytest.mark.slow
@pytest.mark.timeout(120)  # a pattern that backtracks does not finish
@given(hostile, hostile)
@example("", "> # a\nb\n")
@example("On ", "On ")
@settings(deadline=None, max_examples=20)
def test_the_longest_comment_is_read(start, piece):
    assert isinstance(read((start + piece * 65_536)[:65_536]), Command | Guidance | None)
