from django.db import connection

READ_ONLY = {
    "sqlite": "PRAGMA query_only = {}",
    "postgresql": "SET default_transaction_read_only = {}",
}


def test_probes_answer_under_any_host_name(client, db):
    for path in ("/healthz", "/readyz", "/readyz"):
        assert client.get(path, headers={"Host": "container"}).json() == {"status": "ok"}


def test_a_database_that_cannot_be_written_is_alive_but_not_ready(client, transactional_db):
    assert client.get("/readyz").status_code == 200
    with connection.cursor() as cursor:
        cursor.execute(READ_ONLY[connection.vendor].format("ON"))
        try:
            assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        finally:
            cursor.execute(READ_ONLY[connection.vendor].format("OFF"))
