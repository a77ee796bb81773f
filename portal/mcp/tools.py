"""What a tool is. Nothing here loads Django, so that a tool list needs no boot."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from accounts.actors import Actor

type Schema = dict[str, Any]
type Handler = Callable[[Call], Any]

# A hint that is left out takes MCP's default, which is the most alarming one.
ANNOTATIONS = {
    "reads": {"readOnlyHint": True, "openWorldHint": False},
    "adds": {"destructiveHint": False, "openWorldHint": False},
    "removes": {"destructiveHint": True, "openWorldHint": False},
}


@dataclass(frozen=True)
class Call:
    actor: "Actor"
    arguments: dict[str, Any]
    project: str

    def project_or(self, argument: str) -> str:
        """A tool's own argument outranks the connection's project."""
        return argument.strip() or self.project


@dataclass(frozen=True)
class Tool:
    handler: Handler
    listing: dict[str, Any]


@dataclass(frozen=True)
class Toolset:
    instructions: str
    tools: dict[str, Tool] = field(default_factory=dict)

    def tool(
        self,
        description: str,
        effect: Literal["reads", "adds", "removes"],
        *,
        required: dict[str, Schema] | None = None,
        optional: dict[str, Schema] | None = None,
        always_load: bool = False,
    ) -> Callable[[Handler], Handler]:
        """Declare a tool named after its function, which returns plain text or anything that JSON holds."""
        schema: Schema = {"type": "object", "properties": (required or {}) | (optional or {})}
        if required:
            schema["required"] = list(required)
        listing = {"description": description, "inputSchema": schema, "annotations": ANNOTATIONS[effect]}
        if always_load:
            listing["_meta"] = {"anthropic/alwaysLoad": True}

        def register(handler: Handler) -> Handler:
            self.tools[handler.__name__] = Tool(handler, {"name": handler.__name__, **listing})
            return handler

        return register

    @property
    def listings(self) -> list[dict[str, Any]]:
        return [tool.listing for tool in self.tools.values()]


# One plain type a property and no unions: a single nullable array makes Gemini refuse every request.
def string(description: str = "") -> Schema:
    return _described({"type": "string"}, description)


def number(description: str = "") -> Schema:
    return _described({"type": "number"}, description)


def strings(description: str = "") -> Schema:
    return _described({"type": "array", "items": {"type": "string"}}, description)


def one_of(*values: str, description: str = "") -> Schema:
    return _described({"type": "string", "enum": list(values)}, description)


def _described(schema: Schema, description: str) -> Schema:
    return schema | {"description": description} if description else schema
