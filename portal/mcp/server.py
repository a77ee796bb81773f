"""The SDK's server for one HTTP request, and so for one caller."""

from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from accounts.actors import Actor
from portal.mcp.calls import call_tool
from portal.mcp.executor import in_database_thread
from portal.mcp.offers import Unanswerable, answer_offer
from portal.mcp.tools import Call, Toolset

VERSION = version("teamlore")


def server_for(actor: Actor, toolset: Toolset, project: str) -> Server[Any]:
    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": toolset.listings})

    async def call(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        call = Call(actor, params.arguments or {}, project)
        result = await in_database_thread(call_tool, toolset, params.name, call)
        return types.CallToolResult.model_validate(result)

    async def list_prompts(context: Any, params: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult.model_validate({"prompts": toolset.prompt_listings})

    async def list_templates(context: Any, params: Any) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult.model_validate({"resourceTemplates": toolset.templates})

    async def get_prompt(context: Any, params: Any) -> types.GetPromptResult:
        return types.GetPromptResult.model_validate(await offer("prompts/get", params))

    async def list_resources(context: Any, params: Any) -> types.ListResourcesResult:
        return types.ListResourcesResult.model_validate(await offer("resources/list", params))

    async def read_resource(context: Any, params: Any) -> types.ReadResourceResult:
        return types.ReadResourceResult.model_validate(await offer("resources/read", params))

    async def offer(method: str, params: Any) -> dict[str, Any]:
        given = params.model_dump() if params else {}
        try:
            return await in_database_thread(answer_offer, toolset, method, given, actor, project)
        except Unanswerable as refused:
            raise MCPError(code=refused.code, message=str(refused), data=refused.data or None) from None

    return Server(
        "teamlore",
        version=VERSION,
        instructions=toolset.instructions,
        on_list_tools=list_tools,
        on_call_tool=call,
        # No tool mirrors an argument in a header. Unless told so, the SDK lists the tools on every call.
        get_tool_input_schema=lambda name: None,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
    )
