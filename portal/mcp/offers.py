"""Answers the requests for prompts and resources, over HTTP and stdio alike."""

from collections.abc import Callable
from itertools import chain, islice
from typing import Any

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound, Refusal
from accounts.failures import cause_of, log_failure
from portal.client.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS
from portal.mcp.tools import Call, Toolset

MARKDOWN = "text/markdown"
PAGE = 200

type Json = dict[str, Any]


class Unanswerable(Exception):
    def __init__(self, code: int, message: str, data: Json) -> None:
        super().__init__(message)
        self.code, self.data = code, data


def answer_offer(toolset: Toolset, method: str, params: Json, actor: Actor, project: str) -> Json:
    data = {"uri": params["uri"]} if "uri" in params else {}
    try:
        return METHODS[method](toolset, params, Call(actor, {}, project))
    except Refusal as refusal:
        raise Unanswerable(INVALID_PARAMS, str(refusal), data) from None
    except Exception as error:
        log_failure(method, error)
        text = f"{method} failed: {cause_of(error)}. The server's log has more."
        raise Unanswerable(INTERNAL_ERROR, text, data) from None


def _get_prompt(toolset: Toolset, params: Json, call: Call) -> Json:
    name, arguments = str(params.get("name")), params.get("arguments") or {}
    if (prompt := toolset.prompts.get(name)) is None:
        raise NotFound(
            f"Prompt {name[:128]} not found. The prompts are: {', '.join(toolset.prompts) or 'none'}."
        )
    if not isinstance(arguments, dict) or not all(isinstance(each, str) for each in arguments.values()):
        raise Invalid("A prompt's arguments must be an object of strings.")
    content = {"type": "text", "text": prompt.handler(Call(call.actor, arguments, call.project))}
    return {"description": prompt.listing["description"], "messages": [{"role": "user", "content": content}]}


def _list_resources(toolset: Toolset, params: Json, call: Call) -> Json:
    cursor = str(params.get("cursor") or "0")
    if not (cursor.isdecimal() and len(cursor) < 10):
        raise Invalid("This cursor is not one that the server gave.")
    start = int(cursor)
    everything = chain.from_iterable(kind.each(call) for kind in toolset.resources)
    found = [each | {"mimeType": MARKDOWN} for each in islice(everything, start, start + PAGE + 1)]
    return {"resources": found[:PAGE]} | ({"nextCursor": str(start + PAGE)} if len(found) > PAGE else {})


def _read_resource(toolset: Toolset, params: Json, call: Call) -> Json:
    uri = str(params.get("uri"))
    for kind in toolset.resources:
        if (arguments := kind.match(uri)) is not None:
            text = kind.handler(Call(call.actor, arguments, call.project))
            return {"contents": [{"uri": uri, "mimeType": MARKDOWN, "text": text}]}
    raise NotFound("Resource not found")


METHODS: dict[str, Callable[[Toolset, Json, Call], Json]] = {
    "prompts/get": _get_prompt,
    "resources/list": _list_resources,
    "resources/read": _read_resource,
}
