"""MCP over HTTP, as an ASGI application."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from patterns import limits
from portal.client import jsonrpc
from portal.mcp import gate, toolsets
from portal.mcp.server import server_for
from portal.requests import header_text, read_body, replay


async def mcp_application(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    try:
        gate.check_address(request)
        actor = await gate.authenticate(request)
        if request.method != "POST":
            raise HTTPException(405, "This is an MCP endpoint. It takes POST only.", {"Allow": "POST"})
        toolset = toolsets.pick(request.query_params.get("tools", ""))
        body = await read_body(request)
        # The SDK would say no more than "Parse error", even of a pattern that holds half an emoji.
        message = jsonrpc.parse(body)
        gate.check_scope(request, actor, toolset, message)
    except HTTPException as refusal:
        response = _refuse(refusal.status_code, refusal.detail)
        response.headers.update(refusal.headers or {})
    except toolsets.UnknownToolset as unknown:
        response = _refuse(400, str(unknown))
    except jsonrpc.Unreadable as unreadable:
        response = _respond(400 if "error" in unreadable.answer else 200, unreadable.answer)
    except ClientDisconnect:
        return
    else:
        server = server_for(actor, toolset, _project_of(request))
        manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=limits.REQUEST
        )
        async with manager.run():
            await manager.handle_request(scope, replay(body, receive), send)
        return
    await response(scope, receive, send)


def _project_of(request: Request) -> str:
    return header_text(request.headers.get("teamlore-project", "")) or request.query_params.get("project", "")


def _refuse(status: int, text: str) -> Response:
    return _respond(status, jsonrpc.error({}, jsonrpc.INVALID_REQUEST, text))


def _respond(status: int, message: jsonrpc.Message) -> Response:
    return Response(jsonrpc.encode(message), status, media_type="application/json")
