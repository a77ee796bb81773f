from tests.doors.door import Route

DOORS = [
    Route("GET /api/v1/patterns"),
    Route("GET /api/v1/patterns?query=squash&scope=all"),
    Route("GET /api/v1/patterns?status=pending"),
    Route("POST /api/v1/patterns", "member", {"content": "Sign commits", "scope": "global"}),
    Route("GET /api/v1/patterns/{id}"),
    Route("GET /api/v1/patterns/{pending}", "moderator"),
    Route("DELETE /api/v1/patterns/{id}", "member"),
    Route("POST /api/v1/patterns/{id}/confirm", "member"),
    Route("POST /api/v1/patterns/{id}/correct", "member", {"replacement": "Rebase merges"}),
]
