"""The port of `--listen`: `/healthz`, and any other routes."""

import asyncio
import socket
from collections.abc import Callable

import uvicorn
from fastapi import APIRouter, FastAPI
from fastapi.responses import JSONResponse

from labhand.embedded import EmbeddedUvicorn
from labhand.reading.problems import Fault


def bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Fault(f"Cannot listen on {host}:{port}: {error}. Choose another address or port.") from None


async def serve(listener: socket.socket, troubles: Callable[[], dict[str, str]], *routes: APIRouter) -> None:
    """Until it is cancelled. It shares the coordinator's event loop, so it does not answer if that is stuck."""
    app = FastAPI(openapi_url=None)
    for router in routes:
        app.include_router(router)

    @app.get("/healthz")
    async def healthz() -> JSONResponse:
        found = troubles()
        return JSONResponse({part: why or "ok" for part, why in found.items()}, 503 if any(found.values()) else 200)

    config = uvicorn.Config(app, lifespan="off", ws="none", log_config=None, access_log=False)
    config.timeout_graceful_shutdown = 2
    server = EmbeddedUvicorn(config)
    with listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await asyncio.shield(serving)
        finally:
            server.closing.set()
            await serving
