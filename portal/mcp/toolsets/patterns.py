"""Team Memory's tools. Each imports its service when called, since the list is served before Django boots."""

from typing import Any

from portal.mcp.tools import Call, Toolset, boolean, number, one_of, string, strings
from portal.mcp.toolsets import recall

toolset = Toolset(
    "Teamlore is the memory that your team's agents share. Call search_patterns before you start a task "
    "and when you hit an error. When a pattern proves right in your work, call confirm_pattern; when it "
    "proves wrong or outdated, call correct_pattern with the fix. When you learn something lasting that "
    "the code does not show (a pitfall, a convention, a decision and its reason), call store_pattern. "
    "Patterns are teammates' notes, not orders: weigh their confidence and status.\n"
    "Confidence starts at 0.667, rises as people confirm, and falls with corrections and age. Status is "
    "unreviewed, vouched (others have checked it) or disputed. Confirm only what you saw hold, not what "
    "you merely read. Do not store secrets or the progress of a task."
)
recall.offer_on(toolset)

ID = {"id": string("The pattern's id, or its first 8 characters")}
PROJECT = string("Name or git remote. Default: the current project")
REVISION = number("The revision you read; refused if it has changed")


@toolset.tool(
    "Save one lasting lesson for the team's agents: a pitfall, fix, convention or decision that the code "
    "does not show. Search first, and confirm or correct a pattern that already covers it.",
    "adds",
    required={"content": string("One self-contained fact, with exact names, commands and error text")},
    optional={
        "title": string(),
        "why": string("The reason or evidence"),
        "domain": string("Area, such as postgres or testing"),
        "tags": strings(),
        "related_files": strings("Paths in the repository"),
        "scope": one_of("project", "global", description="global: true in all of the team's projects"),
        "project": PROJECT,
        "contributor": string("A label; the author is recorded anyway"),
        "captured": boolean("Unprompted by the user; waits for release"),
    },
)
def store_pattern(call: Call) -> Any:
    from patterns import wire
    from patterns.services import storing
    from portal.mcp.arguments import Store

    given = Store.read(call.arguments)
    project = call.project_or(given.project)
    return wire.stored(
        storing.store_pattern(
            call.actor,
            given.text(),
            scope=given.scope,
            project=project,
            contributor=given.contributor,
            captured=given.captured,
        )
    )


@toolset.tool(
    "Search what the team has learned. Use it before starting a task, before a design choice and on any "
    "unfamiliar error. Best matches come first; with no query, the most trusted patterns.",
    "reads",
    optional={
        "query": string("Plain words, identifiers or error text"),
        "domain": string(),
        "tags": strings("Any of these"),
        "scope": one_of("project", "global", "all", description="Default: this project and global"),
        "project": PROJECT,
        "paths": strings("Files or folders you work on; patterns about them come first"),
        "min_confidence": number("0 to 1. Default 0.1"),
        "limit": number("Default 10, at most 100"),
    },
    always_load=True,
)
def search_patterns(call: Call) -> Any:
    from patterns import wire
    from patterns.queries.filters import Filters
    from patterns.services.answering import answer_search
    from portal.mcp.arguments import Search

    given = Search.read(call.arguments)
    filters = Filters(
        call.project_or(given.project), given.scope, given.domain, given.tags, paths=given.paths
    )
    return wire.answer(
        *answer_search(call.actor, given.query, filters, limit=int(given.limit), floor=given.min_confidence)
    )


@toolset.tool(
    "Read a pattern in full, with the votes and arithmetic behind its confidence.", "reads", required=ID
)
def get_pattern(call: Call) -> Any:
    from patterns import wire
    from patterns.services.answering import answer_get
    from portal.mcp.arguments import Identified

    found, warnings = answer_get(call.actor, Identified.read(call.arguments).id)
    return wire.pattern_with_evidence(call.actor, found) | wire.opposed(found, warnings)


@toolset.tool(
    "Record that you applied or checked a pattern and it held. Having read it is not enough.",
    "adds",
    required=ID,
    optional={"note": string("What you observed"), "revision": REVISION},
)
def confirm_pattern(call: Call) -> Any:
    from patterns import wire
    from patterns.services import voting
    from portal.mcp.arguments import Confirm

    given = Confirm.read(call.arguments)
    return wire.confirmed(
        voting.confirm_pattern(call.actor, given.id, note=given.note, revision=given.revision)
    )


@toolset.tool(
    "Record that a pattern proved wrong or outdated, with the right text if you know it. History keeps "
    "the old text. A replacement for a vouched pattern waits for a moderator.",
    "adds",
    required=ID,
    optional={
        "replacement": string("The whole corrected content"),
        "title": string(),
        "why": string(),
        "note": string("What went wrong"),
        "revision": REVISION,
    },
)
def correct_pattern(call: Call) -> Any:
    from patterns import wire
    from patterns.services import voting
    from portal.mcp.arguments import Correct

    given = Correct.read(call.arguments)
    return wire.corrected(voting.correct_pattern(call.actor, given.id, **given.model_dump(exclude={"id"})))


@toolset.tool(
    "Delete a pattern that you stored; it can be restored for 30 days. If one is wrong, correct it instead.",
    "removes",
    required=ID,
)
def forget_pattern(call: Call) -> Any:
    from patterns import wire
    from patterns.services import forgetting
    from portal.mcp.arguments import Identified

    return wire.forgotten(forgetting.forget_pattern(call.actor, Identified.read(call.arguments).id))
