from tests.doors.door import Page

PATTERNS = "/admin/patterns/pattern/"
EDIT = {"content": "Rebase merges", "domain": "git", "seen": 1}

DOORS = [
    Page("GET /admin/", "moderator"),
    Page(f"POST {PATTERNS}", "moderator", {"action": "approve", "_selected_action": "{pending_pk}"}),
    Page(f"POST {PATTERNS}", "moderator", {"action": "reject", "_selected_action": "{pending_pk}"}),
    Page(f"POST {PATTERNS}{{pk}}/change/", "moderator", EDIT),
    Page(f"POST {PATTERNS}{{pk}}/decide/", "moderator", {"decision": "approve"}),
]
