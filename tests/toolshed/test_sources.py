import asyncio
import socket

import pytest
import uvicorn
from starlette.responses import Response

from labhand import lab as labs
from labhand.coordinator.shed_door import ShedDoor
from labhand.record.values import Origin
from tests import toy
from tests.toolshed import handbook
from tests.toolshed.conftest import DOCS_KEY, entries, source


def door(folder, role="implementer", private=True, **sources):
    lab = labs.load(toy.write(folder, {"lab.yaml": "source_keys: DOCS_KEY", **entries(**sources)}))
    return ShedDoor(lab, Origin(project="lab/toy", private=private), role)


@pytest.fixture
async def url():
    app = handbook.server.streamable_http_app()

    async def guarded(scope, receive, send):
        is_let_in = scope["type"] != "http" or (b"authorization", f"Bearer {DOCS_KEY}".encode()) in scope["headers"]
        await (app if is_let_in else Response(status_code=401))(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(guarded, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        await serving


async def test_a_server_on_the_web_is_shown_the_key_and_its_refusal_is_only_an_answer(tmp_path, url, monkeypatch):
    shed = door(tmp_path, docs=source(server=f"url: {url}"))

    async def asked_with(key):
        monkeypatch.setenv("DOCS_KEY", key)
        return await shed.ask("docs", "look_up", {"word": "chord"})

    text, failed = await asked_with(DOCS_KEY)
    assert text.startswith("chord: see page 12.") and not failed
    text, failed = await asked_with("another-key-0123456789")
    assert failed and "another-key" not in text
    assert "DOCS_KEY must be set" in (await asked_with(""))[0]


def test_a_source_is_offered_only_to_its_roles_and_in_public_only_if_it_says_so(tmp_path):
    sources = {"closed": source(), "open": source("public: true")}

    assert list(door(tmp_path, **sources).sources) == ["closed", "open"]
    assert list(door(tmp_path, private=False).sources) == ["open"]
    assert not door(tmp_path, role="critic").sources
