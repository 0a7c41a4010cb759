import asyncio
import fcntl
import signal
import subprocess
import sys
import tempfile

import psutil
import pytest

from labhand.agents.builtin.tools import CheckoutTools
from labhand.agents.server import TurnServer
from tests.standins.model import ScriptedModel, call

pytestmark = pytest.mark.slow

# Leaves a process behind that holds a lock for as long as it lives.
LINGER = "setsid flock lock sh -c 'touch started; sleep 600' & until [ -e started ]; do sleep 0.01; done"


def hanging(turn):
    yield call("shell", command=f"{LINGER}; sleep 600")


async def start_hanging_turn(desk, model):
    turn = asyncio.create_task(desk.take_turn(model))
    while not (desk.checkout / "started").exists():
        assert not turn.done(), turn.result()
        await asyncio.sleep(0.01)
    return turn


def assert_nothing_lingers(desk):
    with (desk.checkout / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # would wait until the test timed out


async def test_cancelling_a_turn_kills_its_shell(desk):
    with ScriptedModel(hanging) as model:
        turn = await start_hanging_turn(desk, model)
        turn.cancel()
        with pytest.raises(asyncio.CancelledError):
            await turn

    assert_nothing_lingers(desk)


@pytest.mark.parametrize("steps", range(1, 8))
async def test_a_command_can_be_cancelled_as_it_starts(desk, steps):
    with ScriptedModel(hanging) as model:
        command = asyncio.create_task(CheckoutTools(desk.turn(model)).shell("sleep 600"))
    for _ in range(steps):
        await asyncio.sleep(0)

    command.cancel()
    with pytest.raises(asyncio.CancelledError):
        await command

    assert not [each for each in psutil.process_iter(["cmdline"]) if str(desk.checkout) in (each.info["cmdline"] or ())]


async def test_closing_the_host_ends_its_turns(desk):
    with ScriptedModel(hanging) as model:
        turn = await start_hanging_turn(desk, model)
        await desk.host.close()

    assert (await turn).ending == "failed"
    assert_nothing_lingers(desk)


async def test_nothing_outlives_a_command(desk):
    def script(turn):
        return (yield call("shell", command=LINGER))

    with ScriptedModel(script) as model:
        result = await desk.take_turn(model)

    assert result.detail == "[no output]"
    assert_nothing_lingers(desk)


async def test_a_turn_has_a_time_limit_and_the_host_carries_on(desk, caplog):
    async def ponder() -> str:
        await asyncio.Event().wait()

    def script(turn):
        if "ponder" in turn.tools:
            yield call("ponder")

    with ScriptedModel(script) as model:
        slow = await desk.take_turn(model, {"turn_time": "1s"}, tools=[ponder])
        quick = await desk.take_turn(model)

    assert (slow.ending, quick.ending) == ("timeout", "ended")
    assert caplog.records == []


async def test_the_host_prints_nothing_and_leaves_signals_alone(desk, capfd):
    before = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    desk.host.warm_up()

    with ScriptedModel(lambda turn: "Done.") as model:
        await desk.take_turn(model)

    assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == before
    assert capfd.readouterr() == ("", "")


async def test_the_socket_is_private_and_removed_even_with_a_deep_temporary_folder(tmp_path, monkeypatch):
    deep = tmp_path / ("x" * 100)
    deep.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))

    server = TurnServer()
    assert server.socket.is_socket()
    assert server.socket.parent.stat().st_mode & 0o777 == 0o700

    await server.close()
    assert not server.socket.parent.exists()


def test_importing_the_host_loads_no_heavy_library():
    code = "import sys, labhand.agents.host; print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert not {"pydantic_ai", "mcp", "uvicorn", "openai", "anthropic", "genai_prices"} & set(loaded)
