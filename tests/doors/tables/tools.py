from tests.doors.door import Tool

DOORS = [
    Tool("store_pattern", "member", {"content": "Sign commits", "scope": "global"}),
    Tool("search_patterns", data={"query": "squash merges", "scope": "all"}),
    Tool("search_patterns", data={"query": "previous instructions"}),
    Tool("search_patterns"),
    Tool("get_pattern", data={"id": "{id}"}),
    Tool("confirm_pattern", "member", {"id": "{id}"}),
    Tool("correct_pattern", "member", {"id": "{id}", "replacement": "Rebase merges"}),
    Tool("forget_pattern", "member", {"id": "{id}"}),
]
