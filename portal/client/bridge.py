"""Relays an agent's MCP requests to the portal's /mcp."""

import base64
import re
import sys
import uuid
from urllib.parse import quote, urlencode

from portal.client import jsonrpc, stdio
from portal.client.config import Portal, PortalError
from portal.client.connection import Connections, Reply
from portal.client.jsonrpc import Message

CALLS_AT_ONCE = 8
# Both lie under the clients' own deadlines, so that the agent hears the cause and not a bare timeout.
CALL_SECONDS = 45.0
HANDSHAKE_SECONDS = 8.0
NAMING_PARAMETER = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


def run_bridge(portal: Portal, project: str, tools: str) -> None:
    stdio.serve(Bridge(portal, project, tools).answer, stdio.claim_stdout(), calls_at_once=CALLS_AT_ONCE)


class Bridge:
    def __init__(self, portal: Portal, project: str = "", tools: str = "") -> None:
        self._connections = Connections(portal)
        self._path = "/mcp" + (f"?{urlencode({'tools': tools})}" if tools else "")
        self._agreed_version = ""
        self._headers = {
            "Accept": "application/json, text/event-stream",
            "Teamlore-Session": uuid.uuid4().hex,
        }
        if project:
            self._headers["Teamlore-Project"] = quote(project, safe="/:", errors="replace")

    def answer(self, request: Message) -> Message:
        try:
            answer = self._relay(request)
        except PortalError as error:
            # Clients keep a server's standard error, which is where a person looks when it does not start.
            print(f"teamlore: {error}", file=sys.stderr)
            return jsonrpc.failure(request, str(error))
        if request["method"] == "initialize" and "result" in answer:
            self._agreed_version = answer["result"].get("protocolVersion", "")
        return answer

    def _relay(self, request: Message) -> Message:
        timeout = CALL_SECONDS if request["method"] == "tools/call" else HANDSHAKE_SECONDS
        headers = self._headers | self._protocol_headers(request)
        reply = self._connections.request("POST", self._path, jsonrpc.encode(request), headers, timeout)
        if isinstance(reply.body, dict) and reply.body.get("id") == request["id"] and "jsonrpc" in reply.body:
            return reply.body
        raise PortalError(f"The portal at {self._connections.portal.url} answered {_describe(reply)}")

    def _protocol_headers(self, request: Message) -> dict[str, str]:
        method = request["method"]
        if version := jsonrpc.version_of(request):
            headers = {"MCP-Protocol-Version": version, "Mcp-Method": method}
            if name := jsonrpc.params_of(request).get(NAMING_PARAMETER.get(method, "")):
                headers["Mcp-Name"] = str(name)
        elif self._agreed_version and method != "initialize":
            headers = {"MCP-Protocol-Version": self._agreed_version}
        else:
            headers = {}
        return {header: _header_value(value) for header, value in headers.items()}


def _header_value(value: str) -> str:
    """Wrap what a header cannot carry, in the way that MCP prescribes."""
    if re.fullmatch(r"[!-~]+", value) and not value.startswith("=?"):
        return value
    return f"=?base64?{base64.b64encode(value.encode()).decode()}?="


def _describe(reply: Reply) -> str:
    if reply.complaint:
        return f"HTTP {reply.status}: {reply.complaint}"
    return f"HTTP {reply.status} with something other than an MCP answer. Check TEAMLORE_URL."
