"""Passes a turn's model requests to its provider, for as long as the turn may make them."""

import asyncio
import json
import random
from typing import Any

import httpx2
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from labhand.agents.gateway import usage
from labhand.agents.gateway.failures import Setback, read_failure
from labhand.agents.gateway.upstream import Upstream, endpoint
from labhand.agents.open_turn import EndTurn, OpenTurn
from labhand.agents.turn import Turn

MAX_REQUESTS = 200  # in one turn, not counting retries
MAX_REQUEST_BYTES = 32 * 2**20
MAX_TRIES = 6
FIRST_WAIT = 1.0  # seconds; doubled after each try, unless the provider names a wait
LONGEST_WAIT = 120.0
TIMEOUT = httpx2.Timeout(600, connect=15)

PASSED_HEADERS = ("anthropic-version", "anthropic-beta")
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)


class Gateway:
    def __init__(self) -> None:
        self._client = httpx2.AsyncClient(timeout=TIMEOUT, limits=httpx2.Limits(max_connections=None))

    async def close(self) -> None:
        await self._client.aclose()

    async def handle(self, opened: OpenTurn, request: Request) -> Response:
        agent = opened.turn.agent
        path = endpoint(agent)
        if (request.method, request.scope["path"]) != ("POST", path):
            return error_response(404, f"For this turn the gateway serves only POST {path}.")
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_REQUEST_BYTES:
                return error_response(413, f"A request may hold at most {MAX_REQUEST_BYTES} bytes.")
        body = _json_object(bytes(content))
        if body is None:
            return error_response(400, "The request must be a JSON object.")
        if body.get("stream"):
            return error_response(400, 'The gateway does not stream. Send the request without "stream".')

        pinned = json.dumps(body | {"model": agent.model_name}).encode()
        headers = {name: request.headers[name] for name in PASSED_HEADERS if name in request.headers}
        return await opened.do(self._forward(opened, headers, pinned)) or error_response(403, "The turn is over.")

    async def _forward(self, opened: OpenTurn, headers: dict[str, str], content: bytes) -> Response:
        upstream = Upstream.of(opened.turn.agent)
        opened.model_requests += 1
        if opened.model_requests > MAX_REQUESTS:
            raise EndTurn("failed", f"The agent made {MAX_REQUESTS} model requests without ending its turn.")
        tries = 0
        while True:
            _ask_leave(opened.turn)
            outcome = await self._send(opened.turn, upstream, headers, content)
            if isinstance(outcome, Response):
                return outcome
            tries += 1
            await asyncio.sleep(_wait_after(outcome, tries))

    async def _send(
        self, turn: Turn, upstream: Upstream, headers: dict[str, str], content: bytes
    ) -> Response | Setback:
        headers = headers | upstream.credentials | {"content-type": "application/json"}
        used = usage.estimated(turn.agent, content, None)  # stands if the request is cut off, or cancelled
        try:
            reply = await self._client.post(upstream.url, content=content, headers=headers)
            text = upstream.without_key(reply.text)
            if not reply.is_success:
                used = usage.UNKNOWN
                failure = read_failure(upstream, reply.status_code, reply.headers, text)
                if isinstance(failure, EndTurn):
                    raise failure
                return failure
            body = _json_object(text)
            used = usage.counted(turn.agent, body) or usage.estimated(turn.agent, content, reply.content)
            if body is None:
                raise EndTurn("failed", f"The reply from {upstream.host} was not a JSON object.")
            if used.estimated and turn.agent.provider == "anthropic":  # its clients cannot do without counts
                body["usage"] = {"input_tokens": used.input_tokens, "output_tokens": used.output_tokens}
            return Response(json.dumps(body), media_type="application/json")
        except httpx2.RequestError as error:
            if isinstance(error, NEVER_SENT):
                used = usage.UNKNOWN
            return Setback(upstream.without_key(f"No reply from {upstream.host}: {error!r}"))
        finally:
            turn.on_usage(used)


def error_response(status: int, message: str) -> Response:
    """In a shape that both providers' clients read."""
    return JSONResponse({"type": "error", "error": {"type": "invalid_request_error", "message": message}}, status)


def _ask_leave(turn: Turn) -> None:
    if turn.is_over():
        raise EndTurn("ended", "")
    if not turn.may_spend():
        raise EndTurn("out-of-budget", "The budget allows no more model requests.")


def _wait_after(setback: Setback, tries: int) -> float:
    if tries >= MAX_TRIES:
        raise EndTurn("failed", f"Gave up after {tries} tries. {setback.detail}")
    if setback.retry_after is None:
        return FIRST_WAIT * 2.0 ** (tries - 1) * random.uniform(1, 1.25)
    if setback.retry_after > LONGEST_WAIT:
        raise EndTurn(
            "failed", f"Told to wait {setback.retry_after:.0f} seconds, too long for a turn. {setback.detail}"
        )
    return setback.retry_after


def _json_object(content: bytes | str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
