"""The tool for conflicts, which joins the patterns toolset."""

from typing import Any

from portal.mcp.tools import Call, one_of, string
from portal.mcp.toolsets.patterns import toolset


@toolset.tool(
    "Tell a moderator that two patterns contradict or duplicate each other. Both stay in search. "
    "If you know which one is wrong, correct it instead.",
    "adds",
    required={"id": string(), "other_id": string(), "reason": string("What they disagree on, or both say")},
    optional={"kind": one_of("contradiction", "duplicate")},
)
def flag_conflict(call: Call) -> Any:
    from patterns import wire_conflicts
    from patterns.arguments_conflicts import Flag
    from patterns.services import flagging

    given = Flag.read(call.arguments)
    return wire_conflicts.changed(
        flagging.flag_conflict(call.actor, given.id, given.other_id, given.kind, given.reason)
    )
