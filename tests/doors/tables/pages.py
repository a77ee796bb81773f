from tests.doors.door import Page

DOORS = [
    Page("GET /"),
    Page("GET /patterns/"),
    Page("GET /patterns/?q=squash"),
    Page("GET /patterns/?status=pending"),
    Page("GET /patterns/{id}/"),
    Page("GET /patterns/{pending}/", "moderator"),
    Page("POST /patterns/{id}/confirm/", "member", {"revision": 1}),
    Page("POST /patterns/{id}/correct/", "member", {"revision": 1, "replacement": "Rebase merges"}),
]
