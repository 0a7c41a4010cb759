import asyncio
import contextlib
import hmac
import json
import signal
import socket

import httpx
import pytest

from labhand.coordinator.service import endpoints
from labhand.github.webhooks import MAX_BODY_BYTES, Hint, routes
from labhand.reading.problems import Fault

SECRET = "a secret"
COMMENT = {"repository": {"id": 7}, "issue": {"number": 3}, "sender": {"login": "ada"}}


def signed(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


class Hook:
    def __init__(self, spool):
        self.spool = spool
        self.hints = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    @contextlib.asynccontextmanager
    async def listening(self, on_hint=None):
        webhooks = routes(SECRET, self.spool, on_hint or self.hints.append)
        task = asyncio.create_task(endpoints.serve(endpoints.bind("127.0.0.1", self.port), dict, webhooks))
        await asyncio.sleep(0)
        try:
            async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{self.port}", trust_env=False) as self.http:
                yield
        finally:
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task

    async def post(self, content, signature, delivery="d-1"):
        headers = {"X-GitHub-Delivery": delivery} | ({"X-Hub-Signature-256": signature} if signature else {})
        return (await self.http.post("/webhook", content=content, headers=headers)).status_code

    async def deliver(self, payload, delivery="d-1"):
        body = json.dumps(payload).encode()
        return await self.post(body, signed(body), delivery)

    def stored(self):
        return [path.name for path in self.spool.glob("*")]


@pytest.fixture
def hook(tmp_path):
    return Hook(tmp_path / "spool")


async def test_deliveries_become_hints(hook, capfd):
    handler = signal.getsignal(signal.SIGTERM)
    async with hook.listening():
        assert signal.getsignal(signal.SIGTERM) == handler
        for payload in (COMMENT, {"repository": {"id": 7}, "pull_request": {"number": 4}}, {"repository": None}):
            assert await hook.deliver(payload) == 202

    assert hook.hints == [Hint(7, 3, "ada"), Hint(7, 4, ""), Hint(None, None, "")]
    assert (hook.stored(), capfd.readouterr().out) == ([], "")


async def test_repeats_at_once_are_harmless(hook):
    async with hook.listening():
        assert await asyncio.gather(*(hook.deliver(COMMENT) for _ in range(5))) == [202] * 5

    assert (set(hook.hints), hook.stored()) == ({Hint(7, 3, "ada")}, [])


async def test_a_refusal_changes_nothing(hook):
    async with hook.listening():
        for signature in (None, signed(b"{}", "another"), signed(b"[]"), "é".encode()):
            assert await hook.post(b"{}", signature) == 401
        assert await hook.post(b"payload=1", signed(b"payload=1")) == 400
        assert await hook.deliver(COMMENT, delivery="../elsewhere") == 400

    assert (hook.hints, list(hook.spool.parent.iterdir())) == ([], [])


async def test_a_huge_body_is_refused_with_or_without_its_length(hook):
    body = b"{}" + b" " * MAX_BODY_BYTES

    async def chunked():
        yield body

    async with hook.listening():
        assert await hook.post(body, signed(body)) == 413
        assert await hook.post(chunked(), signed(body)) == 413

    assert hook.hints == []


async def test_a_hint_that_was_not_taken_is_handed_over_at_the_next_start(hook):
    def crash(hint):
        raise RuntimeError

    async with hook.listening(crash):
        assert await hook.deliver(COMMENT, "d-9") == 202
    assert hook.stored() == ["d-9.json"]
    (hook.spool / "torn.json").write_text('{"repos')

    async with hook.listening():
        assert (hook.hints, hook.stored()) == ([Hint(7, 3, "ada")], [])


async def test_a_port_in_use_or_an_empty_secret_is_a_fault(hook):
    async with hook.listening():
        with pytest.raises(Fault, match=f"{hook.port}.*in use"):
            endpoints.bind("127.0.0.1", hook.port)
    with pytest.raises(Fault, match="need a secret"):
        routes("", hook.spool, print)
