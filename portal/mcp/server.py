"""The SDK's server for one HTTP request, and so for one caller."""

from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from accounts.actors import Actor
from portal.mcp.calls import call_tool
from portal.mcp.executor import in_database_thread
from portal.mcp.tools import Call, Toolset

VERSION = version("teamlore")


def server_for(actor: Actor, toolset: Toolset, project: str) -> Server[Any]:
    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": toolset.listings})

    async def call(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        call = Call(actor, params.arguments or {}, project)
        result = await in_database_thread(call_tool, toolset, params.name, call)
        return types.CallToolResult.model_validate(result)

    return Server(
        "teamlore",
        version=VERSION,
        instructions=toolset.instructions,
        on_list_tools=list_tools,
        on_call_tool=call,
        # No tool mirrors an argument in a header. Unless told so, the SDK lists the tools on every call.
        get_tool_input_schema=lambda name: None,
        # Some clients ask for these whatever a server declares, and show a refusal as a fault.
        on_list_prompts=_no_prompts,
        on_list_resources=_no_resources,
        on_list_resource_templates=_no_templates,
        on_read_resource=_no_such_resource,
    )


async def _no_prompts(context: Any, params: Any) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[])


async def _no_resources(context: Any, params: Any) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[])


async def _no_templates(context: Any, params: Any) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _no_such_resource(
    context: Any, params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    raise MCPError(code=types.INVALID_PARAMS, message="Resource not found", data={"uri": params.uri})
