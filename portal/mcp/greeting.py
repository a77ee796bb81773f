"""Answers what a client asks before its first tool call.

Over HTTP the SDK does this. On stdio its import alone would take ten times as long as the rest of the
start, and agents drop a server that is slow to list its tools. A test holds the two to the same answers.
"""

from importlib.metadata import version
from typing import Any

from portal.client import jsonrpc
from portal.client.jsonrpc import Message
from portal.mcp.tools import Toolset

HANDSHAKE_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
STATELESS_VERSIONS = ["2026-07-28"]
UNSUPPORTED_VERSION = -32022
# Where no toolset has resources, their list needs no database.
EMPTY_LISTS = {"resources/list": "resources"}
CAPABILITIES = {
    "prompts": {"listChanged": False},
    "resources": {"subscribe": False, "listChanged": False},
    "tools": {"listChanged": False},
}
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


def refuse_version(request: Message) -> Message | None:
    requested = jsonrpc.version_of(request)
    if not requested or requested in STATELESS_VERSIONS:
        return None
    text = "Unsupported protocol version"
    return jsonrpc.error(
        request, UNSUPPORTED_VERSION, text, supported=STATELESS_VERSIONS, requested=requested
    )


def greet(request: Message, toolset: Toolset) -> Message:
    method = request["method"]
    about = {"capabilities": CAPABILITIES, "instructions": toolset.instructions}
    uncached = UNCACHED if jsonrpc.version_of(request) else {}
    value: dict[str, Any]
    if method == "initialize":
        requested = jsonrpc.params_of(request).get("protocolVersion")
        agreed = requested if requested in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        value = {"protocolVersion": agreed, "serverInfo": _server_info(), **about}
    elif method == "server/discover":
        value = {"supportedVersions": STATELESS_VERSIONS, **about, **uncached}
    elif method == "tools/list":
        value = {"tools": toolset.listings, **uncached}
    elif method == "prompts/list":
        value = {"prompts": toolset.prompt_listings, **uncached}
    elif method == "resources/templates/list":
        value = {"resourceTemplates": toolset.templates, **uncached}
    elif method in EMPTY_LISTS:
        value = {EMPTY_LISTS[method]: [], **uncached}
    elif method == "ping":
        value = {}
    else:
        return jsonrpc.error(request, jsonrpc.METHOD_NOT_FOUND, "Method not found")
    return signed(request, value)


def signed(request: Message, value: dict[str, Any]) -> Message:
    if jsonrpc.version_of(request):
        value["_meta"] = {"io.modelcontextprotocol/serverInfo": _server_info()}
    return jsonrpc.result(request, value)


def _server_info() -> dict[str, str]:
    return {"name": "teamlore", "version": version("teamlore")}
