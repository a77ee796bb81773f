"""Connection options that let a process ride out a restart of PostgreSQL."""

import os
import socket
from typing import Any

APPLICATION = "teamlore"


def options(given: dict[str, Any], pool_size: int) -> dict[str, Any]:
    # Left to the system, a server that vanished without closing its connections is missed for hours.
    patience = {"connect_timeout": 5, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
    # Reconnecting doubles its pauses until it gives up, by default after five minutes. A call starts it anew.
    pool = {"min_size": 1, "max_size": pool_size, "timeout": 10, "reconnect_timeout": 10, "check": _check}
    name = f"{APPLICATION} {os.getpid()} on {socket.gethostname()}"
    return {**patience, **given, "application_name": name, "pool": pool}


def _check(candidate: Any) -> None:
    from django.db import connection
    from psycopg_pool import ConnectionPool

    try:
        ConnectionPool.check_connection(candidate)
    except Exception:
        # The rest are as dead. The pool would pause after each, and time out with the server back up.
        connection.pool.drain()  # type: ignore[attr-defined]
        raise
