from django.core.files.uploadedfile import SimpleUploadedFile

from tests.doors.door import Page


class Upload(Page):
    def knock(self, caller, names):
        file = SimpleUploadedFile("patterns.jsonl", b'{"content": "Uploads are scanned before use"}')
        return Page(self.request, self.needs, self.data | {"file": file}).knock(caller, names)


DOORS = [
    Page("GET /settings/import/", "member"),
    Upload("POST /settings/import/", "member", {"kind": "jsonl"}),
]
