"""Takes GitHub's signed webhooks. Each only says "look now", so repeats and reordering do no harm."""

import asyncio
import hashlib
import hmac
import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import structlog
from fastapi import APIRouter, HTTPException, Request
from starlette.requests import ClientDisconnect

from labhand.reading.problems import Fault
from labhand.store import files

MAX_BODY_BYTES = 25 * 1024**2  # GitHub sends nothing larger
IN_MEMORY_BYTES = 256 * 1024  # of a body whose signature is not yet checked

log = structlog.get_logger()


@dataclass(frozen=True)
class Hint:
    repository: int | None  # its id
    number: int | None  # of the issue or pull request
    sender: str


class _Spool:
    """A hint is on disk from before it is acknowledged until it has been handed over."""

    def __init__(self, folder: Path, on_hint: Callable[[Hint], None]) -> None:
        self._folder = folder
        self._on_hint = on_hint
        self._one_at_a_time = asyncio.Lock()  # a repeat has the same file

    def hand_over_leftovers(self) -> None:
        for path in sorted(self._folder.glob("*.json")):
            try:
                hint = Hint(**json.loads(path.read_bytes()))
            except (ValueError, TypeError):  # torn by a crash, so never acknowledged
                path.unlink()
            else:
                self._hand_over(hint, path)

    async def take(self, delivery: str, hint: Hint) -> None:
        path = self._folder / f"{delivery}.json"
        async with self._one_at_a_time:
            await asyncio.to_thread(self._store, hint, path)
            self._hand_over(hint, path)

    def _store(self, hint: Hint, path: Path) -> None:
        files.replace(path, json.dumps(asdict(hint)))
        files.sync(path)
        files.sync(self._folder)

    def _hand_over(self, hint: Hint, path: Path) -> None:
        try:
            self._on_hint(hint)
        except Exception:
            log.exception("a webhook's hint is kept for the next start", delivery=path.stem)
        else:
            path.unlink()


def routes(secret: str, spool: Path, on_hint: Callable[[Hint], None]) -> APIRouter:
    """`on_hint` is called in the caller's event loop."""
    if not secret:
        raise Fault("Webhooks need a secret, or anyone could send them. Set the one that the GitHub App has.")
    hints, router = _Spool(spool, on_hint), APIRouter()
    hints.hand_over_leftovers()

    @router.post("/webhook", status_code=202)
    async def webhook(request: Request) -> str:
        try:
            hint = _hint(json.loads(await _signed_body(request, secret)))
        except (ValueError, RecursionError, ClientDisconnect):
            raise HTTPException(400, "The body is not JSON. Set the content type to application/json.") from None
        delivery = request.headers.get("x-github-delivery", "")
        if not re.fullmatch(r"[\w-]{1,100}", delivery, re.ASCII):
            raise HTTPException(400, "X-GitHub-Delivery is not a delivery's id.")
        await hints.take(delivery, hint)
        return "accepted"

    return router


async def _signed_body(request: Request, secret: str) -> bytes:
    unsigned = HTTPException(401, "X-Hub-Signature-256 is missing or wrong. Check the webhook's secret.")
    too_large = HTTPException(413, "The body is over 25 MB.")
    signature = request.headers.get("x-hub-signature-256")
    if not signature:
        raise unsigned
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    digest = hmac.new(secret.encode(), digestmod=hashlib.sha256)
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
        async for chunk in request.stream():
            if body.tell() + len(chunk) > MAX_BODY_BYTES:
                raise too_large
            digest.update(chunk)
            body.write(chunk)
        if not hmac.compare_digest(signature.encode(), f"sha256={digest.hexdigest()}".encode()):
            raise unsigned
        body.seek(0)
        return body.read()


def _hint(payload: Any) -> Hint:
    def field(section: str, name: str) -> Any:
        found = payload.get(section) if isinstance(payload, dict) else None
        return found.get(name) if isinstance(found, dict) else None

    number = field("issue", "number") or field("pull_request", "number")
    return Hint(field("repository", "id"), number, field("sender", "login") or "")
