"""Runs a tool, and turns whatever goes wrong into text that an agent can act on."""

import json
import logging
import traceback
from typing import Any

from django.db import OperationalError

from accounts.errors import Refusal
from portal.client.jsonrpc import tool_result
from portal.mcp.tools import Call, Toolset

logger = logging.getLogger(__name__)


def call_tool(toolset: Toolset, name: str, call: Call) -> dict[str, Any]:
    if name not in toolset.tools:
        text = f"Tool {name[:128]} not found. The tools are: {', '.join(toolset.tools)}."
        return tool_result(text, failed=True)
    try:
        answer = toolset.tools[name].handler(call)
        if not isinstance(answer, str):
            answer = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
    except Refusal as refusal:
        return tool_result(str(refusal), failed=True)
    except Exception as error:
        log_failure(name, error)
        return tool_result(f"{name} failed: {_cause(error)}. The server's log has more.", failed=True)
    return tool_result(answer)


def log_failure(action: str, error: Exception) -> None:
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("%s failed: %s\n%s", action, _cause(error), frames)


def _cause(error: Exception) -> str:
    # An operational error speaks of disks, locks and connections. Any other message may quote a pattern.
    if isinstance(error, OperationalError):
        return f"database error ({str(error).partition('\n')[0]})"
    return f"unexpected {type(error).__name__}"
