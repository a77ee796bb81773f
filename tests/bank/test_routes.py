from tests.cast import token_of

NAMED = {"project": "shop", "name": "features/x.md"}


def test_a_script_can_follow_and_change_a_document_by_its_versions(client, author):
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token_of(author)}"

    def put(content, **more):
        return client.put("/api/v1/document", NAMED | {"content": content, **more}, "application/json")

    assert [put("").status_code, put("").status_code, put("b").status_code] == [201, 200, 409]
    assert put("b\r\n", expected_version=1).json()["version"] == 2
    assert put("c", expected_version=1).status_code == 409
    assert client.delete("/api/v1/document", query_params=NAMED | {"expected_version": 1}).status_code == 409
    client.delete("/api/v1/document", query_params=NAMED)

    assert client.get("/api/v1/documents").json()["items"] == []
    [gone] = client.get("/api/v1/documents", {"deleted": "true"}).json()["items"]
    assert (gone["version"], gone["deleted"], gone["author_email"]) == (3, True, "author@example.com")
    assert client.get("/api/v1/document", NAMED | {"version": 2}).json()["content"] == "b\r\n"
    client.post("/api/v1/document/restore", NAMED | {"version": 1}, "application/json")
    assert client.get("/api/v1/document", NAMED).json()["content"] == ""
    assert client.get("/api/v1/document/versions", NAMED).json()["count"] == 4
