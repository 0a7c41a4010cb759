import os

import pytest

from cluster_runner.sandbox import Mount, Sandbox
from labhand.agents.builtin import tools
from tests.standins.model import ScriptedModel, call

pytestmark = pytest.mark.slow


async def replies_to(desk, *calls, **changes):
    replies = []

    def script(turn):
        replies.extend((yield list(calls)))

    with ScriptedModel(script) as model:
        result = await desk.take_turn(model, **changes)
    assert result.ending == "ended", result.detail
    return replies


async def test_the_shell_has_only_the_turns_variables(desk):
    variables = {"PATH": "/usr/bin:/bin", "COLOUR": "teal"}

    [reply] = await replies_to(desk, call("shell", command="env; echo oops >&2; exit 3"), variables=variables)

    assert "COLOUR=teal" in reply and "sk-test" not in reply
    assert reply.endswith("oops\n\n[exit status 3]")


async def test_a_symlink_leads_nowhere(desk, tmp_path):
    outside = tmp_path / "held-out.txt"
    outside.write_text("the answers")
    (desk.checkout / "link").symlink_to(outside)

    replies = await replies_to(
        desk,
        call("read_file", path="link"),
        call("read_file", path=str(outside)),
        call("shell", command="cat link"),
        call("edit_file", path="link", old="answers", new="questions"),
        call("write_file", path="link", content="changed"),
    )

    assert "the answers" not in "".join(replies)
    assert outside.read_text() == "the answers"


async def test_a_turn_that_cannot_edit_can_still_read(desk):
    (desk.checkout / "a.txt").write_text("first")

    read, written = await replies_to(
        desk, call("read_file", path="a.txt"), call("write_file", path="a.txt", content="second"), can_edit=False
    )

    assert read == (desk.checkout / "a.txt").read_text() == "first"
    assert written == 'There is no tool "write_file". The tools are: shell, read_file, propose, finish.'


async def test_long_output_is_bounded(desk):
    (desk.checkout / "long.txt").write_text("line\n" * 100_000)

    printed, read = await replies_to(desk, call("shell", command="seq 2000000"), call("read_file", path="long.txt"))

    assert printed.startswith("1\n2\n") and printed.endswith("\n2000000\n") and "bytes left out]" in printed
    assert len(printed) < tools.SHELL_OUTPUT_BYTES + 100
    assert "cut off in line 9601" in read and len(read) < tools.READ_BYTES + 100


async def test_a_command_that_never_ends_is_stopped(desk, monkeypatch):
    monkeypatch.setattr(tools, "SHELL_SECONDS", 0.2)

    [reply] = await replies_to(desk, call("shell", command="yes"))

    assert reply.endswith("[stopped after 0.2 seconds]")


async def test_an_edit_changes_nothing_else(desk):
    script = desk.checkout / "-a $b.sh"
    script.write_bytes(b"\xff\r\nlr=1\r\n" + b"#" * 500_000)
    script.chmod(0o755)

    await replies_to(desk, call("edit_file", path=script.name, old="lr=1", new="lr=½"))

    assert script.read_bytes() == b"\xff\r\n" + "lr=½\r\n".encode() + b"#" * 500_000
    assert os.access(script, os.X_OK)


async def test_refusals_name_the_cause(desk):
    (desk.checkout / "a.txt").write_text("x x")
    (desk.checkout / "huge").write_bytes(bytes(tools.EDIT_BYTES + 1))
    os.mkfifo(desk.checkout / "pipe")
    cases = {
        "occurs 2 times": call("edit_file", path="a.txt", old="x", new="y"),
        "is not in a.txt": call("edit_file", path="a.txt", old="z", new="y"),
        "`old` is empty": call("edit_file", path="a.txt", old="", new="y"),
        "huge is over": call("edit_file", path="huge", old="x", new="y"),
        "is not text": call("read_file", path="huge"),
        "b.txt: there is no such file": call("read_file", path="b.txt"),
        "pipe: there is no such file": call("read_file", path="pipe"),
        "Read-only": call("write_file", path="/usr/labhand-test", content="x" * 500_000),
        "NUL": call("shell", command="echo \0"),
        "must be under": call("shell", command="#" * 200_000),
    }

    replies = await replies_to(desk, *cases.values())

    for cause, reply in zip(cases, replies, strict=True):
        assert cause in reply
    assert (desk.checkout / "a.txt").read_text() == "x x"


async def test_nothing_is_spent_if_the_sandbox_does_not_start(desk):
    with ScriptedModel(lambda turn: "Done.") as model:
        result = await desk.take_turn(model, sandbox=Sandbox((Mount(desk.checkout / "missing"),)))

    assert (result.ending, model.requests) == ("needs-person", [])
    assert "missing" in result.detail
