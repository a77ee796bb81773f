from tests.doors.door import Route

DOORS = [Route("POST /api/v1/imports", "member", {"records": [{"text": {"content": "Tag each release"}}]})]
