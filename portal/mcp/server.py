"""The SDK's server for one HTTP request, and so for one caller."""

from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from accounts.actors import Actor
from patterns import limits
from portal.client.jsonrpc import INVALID_PARAMS
from portal.mcp.executor import in_database_thread
from portal.mcp.gate import named
from portal.mcp.greeting import BAD_CURSOR
from portal.mcp.offers import Unanswerable, answer_offer
from portal.mcp.tools import Call, Toolset
from portal.requests import replay

VERSION = version("teamlore")


def serving(request: Request, actor: Actor, toolset: Toolset, body: bytes) -> ASGIApp:
    """The application that answers one message, whose body has been read."""
    manager = StreamableHTTPSessionManager(
        _server(actor, toolset, named(request, "project")),
        json_response=True,
        json_cancel_on_disconnect=True,
        stateless=True,
        max_request_body_size=limits.REQUEST,
    )

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async with manager.run():
            await manager.handle_request(scope, replay(body, receive), send)

    return respond


def _server(actor: Actor, toolset: Toolset, project: str) -> Server[Any]:
    def listing(shape: type[types.Result]) -> Any:
        async def handle(context: Any, params: Any) -> types.Result:
            if params and params.cursor:
                raise MCPError(code=INVALID_PARAMS, message=BAD_CURSOR)
            return shape.model_validate(toolset.lists[context.method])

        return handle

    def from_store(shape: type[types.Result]) -> Any:
        async def handle(context: Any, params: Any) -> types.Result:
            asked = context.method, dict(params or {}), Call(actor, {}, project), context.protocol_version
            try:
                return shape.model_validate(await in_database_thread(answer_offer, toolset, *asked))
            except Unanswerable as refused:
                raise MCPError(code=refused.code, message=str(refused), data=refused.data or None) from None

        return handle

    return Server(
        "teamlore",
        version=VERSION,
        instructions=toolset.instructions,
        on_list_tools=listing(types.ListToolsResult),
        on_list_prompts=listing(types.ListPromptsResult),
        on_list_resource_templates=listing(types.ListResourceTemplatesResult),
        on_call_tool=from_store(types.CallToolResult),
        on_get_prompt=from_store(types.GetPromptResult),
        on_list_resources=from_store(types.ListResourcesResult),
        on_read_resource=from_store(types.ReadResourceResult),
        # No tool mirrors an argument in a header. Unless told so, the SDK lists the tools on every call.
        get_tool_input_schema=lambda name: None,
    )
