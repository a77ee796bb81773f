import re


def test_the_schema_lists_every_route_behind_a_token(client):
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    assert {"/api/v1/patterns", "/api/v1/patterns/{id}/confirm"} <= set(paths)
    assert all(operation["security"] for methods in paths.values() for operation in methods.values())


def test_the_docs_load_only_files_that_the_portal_serves(client):
    files = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/v1/docs").text)
    assert any(file.endswith(".js") for file in files)
    for file in files:
        assert file.startswith("/static/")
        assert client.head(file).status_code == 200
