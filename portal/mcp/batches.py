"""JSON-RPC batches over HTTP. The SDK takes none, so it gets their requests one at a time."""

import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

from accounts.actors import Actor
from portal.client import jsonrpc
from portal.client.jsonrpc import Message, Unreadable
from portal.mcp import gate
from portal.mcp.server import serving
from portal.mcp.tools import Toolset

# The next revision dropped batches, and began to name itself in a header.
BATCHING_VERSIONS = (None, "2024-11-05", "2025-03-26")


async def answer_batch(
    request: Request, actor: Actor, toolset: Toolset, items: list[Message | Unreadable]
) -> list[Message]:
    if request.headers.get("mcp-protocol-version") not in BATCHING_VERSIONS:
        raise HTTPException(400, "This revision of MCP has no batches. Send one message at a time.")
    answers: list[Message] = []
    for item in items:
        if isinstance(item, Unreadable):
            answers.append(item.answer)
        elif jsonrpc.is_request(item):
            try:
                # Each counts against the token's rate.
                actor = await gate.authenticate(request) if answers else actor
            except HTTPException as refusal:
                answers.append(jsonrpc.failure(item, refusal.detail))
            else:
                answers.append(await _answer(request, actor, toolset, item))
    return answers


async def _answer(request: Request, actor: Actor, toolset: Toolset, item: Message) -> Message:
    sent = []

    async def keep(event: Any) -> None:
        sent.append(event)

    await serving(request, actor, toolset, jsonrpc.encode(item))(request.scope, request.receive, keep)
    body = b"".join(event.get("body", b"") for event in sent)
    try:
        return {**json.loads(body), "id": item["id"]}
    except ValueError:
        # The SDK refuses a wrong Content-Type in plain text.
        raise HTTPException(sent[0]["status"], body.decode()) from None
