"""The JSON-RPC messages of MCP, for code that cannot wait for the SDK to load."""

import json
from typing import Any

from patterns import limits

type Message = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
TOO_LARGE = f"The request is over the limit of {limits.REQUEST // 2**20} MB."


class Unreadable(Exception):
    """Carries the answer that the sender is owed."""

    def __init__(self, answer: Message) -> None:
        self.answer = answer


def parse(data: bytes) -> Message:
    try:
        message = json.loads(data)
    except (ValueError, RecursionError):
        text = TOO_LARGE if len(data) > limits.REQUEST else "The request is not valid JSON in UTF-8."
        raise Unreadable(error({}, PARSE_ERROR, text)) from None
    if not isinstance(message, dict):
        raise Unreadable(error({}, INVALID_REQUEST, "Send one JSON-RPC message at a time, as an object."))
    if "id" not in message or "result" in message or "error" in message:
        return message
    if type(message["id"]) not in (str, int):
        raise Unreadable(error({}, INVALID_REQUEST, "A request's id must be a string or an integer."))
    if not isinstance(message.get("method"), str) or not isinstance(params_of(message), dict):
        raise Unreadable(
            error(message, INVALID_REQUEST, "A request needs a method, and an object as params.")
        )
    if len(data) > limits.REQUEST:
        raise Unreadable(failure(message, TOO_LARGE))
    try:
        json.dumps(message, ensure_ascii=False).encode()
    except UnicodeEncodeError as cut:
        text = (
            f"The request holds half of a surrogate pair (U+{ord(cut.object[cut.start]):04X}), "
            "as when an emoji is cut in two. Remove it and try again."
        )
        raise Unreadable(failure(message, text)) from None
    return message


def encode(message: Message) -> bytes:
    # The error handler spells a lone surrogate just as JSON escapes it.
    return json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def params_of(message: Message) -> dict[str, Any]:
    return message.get("params") or {}


def version_of(request: Message) -> str:
    """The revision that a request names itself, as each does from 2026-07-28 on; else ""."""
    meta = params_of(request).get("_meta")
    if request["method"] == "initialize" or not isinstance(meta, dict):
        return ""
    return str(meta.get("io.modelcontextprotocol/protocolVersion", ""))


def result(request: Message, value: dict[str, Any]) -> Message:
    if version_of(request):
        value = {**value, "resultType": "complete"}
    return {"jsonrpc": "2.0", "id": request["id"], "result": value}


def error(request: Message, code: int, text: str, **data: Any) -> Message:
    details = {"code": code, "message": text} | ({"data": data} if data else {})
    return {"jsonrpc": "2.0", "id": request.get("id"), "error": details}


def tool_result(text: str, *, failed: bool = False) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def failure(request: Message, text: str) -> Message:
    """Fail a tool call in its result, since clients show that to the model and may hide a protocol error."""
    if request["method"] == "tools/call":
        return result(request, tool_result(text, failed=True))
    return error(request, INTERNAL_ERROR, text)
