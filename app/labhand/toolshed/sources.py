"""Calls a knowledge source. The coordinator does, so its credential is never in a turn."""

import asyncio
import json
import os
import shlex
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, types
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from labhand.store.redaction import SHORTEST
from labhand.toolshed.entry import Entry
from labhand.toolshed.manifests import Source

MOST_SECONDS = 60
MOST_PAGES = 20


class NoAnswer(Exception):
    """Its message does not hold the credential."""


async def calls(entry: Entry[Source]) -> list[types.Tool]:
    """Those that the entry allows."""
    found, cursor = list[types.Tool](), None
    async with _connected(entry) as client:
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            found += page.tools
            if not (cursor := page.next_cursor):
                break
    return [call for call in found if allows(entry, call.name)]


def allows(entry: Entry[Source], call: str) -> bool:
    return not entry.manifest.calls or call in entry.manifest.calls


async def ask(entry: Entry[Source], call: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """What it returned, as text, and whether that is an error."""
    async with _connected(entry) as client:
        result = await client.call_tool(call, arguments)
    text = "\n".join(map(_text, result.content)) or json.dumps(result.structured_content)
    return text, result.is_error


def _text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    return f"({block.type}: {block.uri})" if isinstance(block, types.ResourceLink) else f"({block.type}, left out)"


@asynccontextmanager
async def _connected(entry: Entry[Source]) -> AsyncIterator[Client]:
    source, key = entry.manifest, _key(entry.manifest)
    try:
        async with asyncio.timeout(MOST_SECONDS), AsyncExitStack() as stack:
            if source.url:
                headers = {"Authorization": f"Bearer {key}"} if key else {}
                http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=MOST_SECONDS))
                transport = streamable_http_client(source.url, http_client=http)
            else:
                program, *arguments = shlex.split(source.command or "")
                variables = {source.key_env: key} if source.key_env else {}
                server = StdioServerParameters(command=program, args=arguments, env=variables, cwd=entry.folder)
                log = stack.enter_context(tempfile.TemporaryFile("w"))  # noqa: SIM115 - it may print its key
                transport = stdio_client(server, log)
            yield await stack.enter_async_context(Client(transport))
    except Exception as error:  # whatever a server or the way to it does, the turn goes on
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        why = f"no answer in {MOST_SECONDS} s" if isinstance(error, TimeoutError) else str(error) or repr(error)
        raise NoAnswer(why.replace(key, "[secret]") if key else why) from None


def _key(source: Source) -> str:
    key = os.environ.get(source.key_env, "").strip() if source.key_env else ""
    if source.key_env and (len(key) < SHORTEST or not key.isprintable()):
        raise NoAnswer(
            f"{source.key_env} must be set, to one line of {SHORTEST} characters or more, where labhand runs"
        )
    return key
