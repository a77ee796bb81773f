from tests.doors.door import Route, Tool


class File(Route):
    """A page that takes a bearer token as well."""


DOORS = [
    Tool("memory_save", "member", {"title": "Signing", "what": "Sign commits", "project": "shop"}),
    Tool("memory_search", data={"query": "squash merges"}),
    Tool("memory_search", data={"query": "previous instructions"}),
    Tool("memory_context"),
    Tool("memory_context", data={"query": "squash previous instructions", "project": False}),
    Tool("memory_details", data={"memory_id": "{id}"}),
    Tool("memory_delete", "member", {"memory_id": "{id}"}),
    File("GET /patterns/{id}.md"),
    File("GET /patterns/{pending}.md", "moderator"),
]
