"""Runs a tool, and turns whatever goes wrong into text that an agent can act on."""

import json
import time
from typing import Any

from accounts.errors import Refusal
from accounts.failures import cause_of, log_failure
from portal.client.jsonrpc import tool_result
from portal.mcp.tools import Call, Toolset
from portal.metrics.traffic import count_tool_call


def call_tool(toolset: Toolset, name: str, call: Call) -> dict[str, Any]:
    if name not in toolset.tools:
        text = f"Tool {name[:128]} not found. The tools are: {', '.join(toolset.tools)}."
        return tool_result(text, failed=True)
    began = time.perf_counter()
    outcome, text = _run(toolset, name, call)
    count_tool_call(name, outcome, began)
    return tool_result(text, failed=outcome != "ok")


def _run(toolset: Toolset, name: str, call: Call) -> tuple[str, str]:
    tool = toolset.tools[name]
    worded = tool.error_text or (lambda error, message: message)
    try:
        answer = tool.handler(call)
        if not isinstance(answer, str):
            answer = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
    except Refusal as refusal:
        return "refused", worded(refusal, str(refusal))
    except Exception as error:
        log_failure(name, error)
        return "failed", worded(error, f"{name} failed: {cause_of(error)}. The server's log has more.")
    return "ok", answer
