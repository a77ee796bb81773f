"""The briefing and the request to capture, for agents that have no hooks."""

from collections.abc import Iterator
from typing import Any

from patterns.instructions import CAPTURE
from portal.mcp.tools import Call, Toolset

URI = "teamlore://briefing"
ABOUT = "The team's best patterns for this project, its bank's files and notices of retracted advice."


def briefing(call: Call) -> str:
    from patterns.services.briefing import brief

    text = brief(call.actor, call.project_or(call.arguments.get("project", ""))).text
    return text or "Teamlore has no briefing for this project yet. search_patterns finds unreviewed notes."


def capture(call: Call) -> str:
    return CAPTURE


def _if_any(call: Call) -> Iterator[dict[str, Any]]:
    from patterns.queries.pushing import pushable

    if pushable(call.actor, call.project, own=True).exists():
        yield {"uri": URI, "name": "briefing", "description": ABOUT}


def offer_on(toolset: Toolset) -> None:
    toolset.prompt(ABOUT, project="Default: the current one")(briefing)
    toolset.prompt("Store what this session taught, and vote on the patterns that it tested.")(capture)
    toolset.resource(URI, ABOUT, each=_if_any)(briefing)
