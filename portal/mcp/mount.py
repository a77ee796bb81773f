"""MCP over HTTP, as an ASGI application."""

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from portal.client import jsonrpc
from portal.client.jsonrpc import Message, Unreadable
from portal.mcp import gate, toolsets
from portal.mcp.batches import answer_batch
from portal.mcp.server import serving
from portal.requests import read_body


async def mcp_application(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        respond = await _responder(Request(scope, receive))
    except HTTPException as refusal:
        answer = jsonrpc.error({}, jsonrpc.INVALID_REQUEST, refusal.detail)
        respond = _response(refusal.status_code, answer)
        respond.headers.update(refusal.headers or {})
    except ClientDisconnect:
        return
    await respond(scope, receive, send)


async def _responder(request: Request) -> ASGIApp:
    gate.check_address(request)
    actor = await gate.authenticate(request)
    if request.method != "POST":
        raise HTTPException(405, "This is an MCP endpoint. It takes POST only.", {"Allow": "POST"})
    try:
        toolset = toolsets.pick(request.query_params.get("tools", ""))
    except toolsets.UnknownToolset as unknown:
        raise HTTPException(400, str(unknown)) from None
    body = await read_body(request)
    # The SDK would say no more than "Parse error", even of a pattern that holds half an emoji.
    items, batched = jsonrpc.unpack(body)
    for item in items:
        gate.check_scope(request, actor, toolset, item)
    if batched:
        answers = await answer_batch(request, actor, toolset, items)
        return _response(200, answers) if answers else Response(status_code=202)
    if isinstance(unreadable := items[0], Unreadable):
        return _response(400 if "error" in unreadable.answer else 200, unreadable.answer)
    return serving(request, actor, toolset, body)


def _response(status: int, answer: Message | list[Message]) -> Response:
    return Response(jsonrpc.encode(answer), status, media_type="application/json")
