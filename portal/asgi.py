"""One application for uvicorn: /mcp goes to the MCP door, and the rest to Django."""

from typing import Any

import anyio
from django.apps import apps
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler

from portal.boot import set_up_django

if not apps.ready:
    set_up_django()

from portal.mcp.mount import mcp_application


class BoundedHandler(ASGIHandler):
    """Django gives every request a thread, so a burst of pages would take all of the database's pool."""

    def __init__(self) -> None:
        super().__init__()
        self._turns = anyio.Semaphore(settings.DATABASE_THREADS)

    async def run_get_response(self, request: Any) -> Any:
        # A busy process must not look dead to its supervisor.
        if request.path == "/healthz":
            return await super().run_get_response(request)
        async with self._turns:
            return await super().run_get_response(request)


django_application = BoundedHandler()


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "lifespan":
        for phase in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{phase}.complete"})
    elif scope["type"] == "websocket":
        await send({"type": "websocket.close"})
    elif scope["path"] in ("/mcp", "/mcp/"):
        await mcp_application(scope, receive, send)
    else:
        await django_application(scope, receive, send)
