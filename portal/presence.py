"""Whether a lasting process has the database open. A restore needs it alone."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from django.conf import settings
from django.db import connection
from filelock import ReadWriteLock, Timeout

from accounts.errors import Outdated
from portal.postgres import APPLICATION

OTHERS = """
    SELECT DISTINCT application_name FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, %s)
        AND application_name <> current_setting('application_name')
    ORDER BY 1 LIMIT 5
"""


@cache
def stay_present() -> object:
    """Until the process ends, for which the cache keeps what it holds. On PostgreSQL, the pool does it."""
    if connection.vendor != "sqlite":
        return None
    (lock := _lock()).acquire_read()
    # The last connection to close deletes files that even a reader needs, and a full disk cannot make again.
    keeper = sqlite3.connect(connection.settings_dict["NAME"], timeout=60, check_same_thread=False)
    keeper.execute("PRAGMA schema_version").fetchall()
    return lock, keeper


@contextmanager
def alone() -> Iterator[None]:
    with ExitStack() as held:
        if connection.vendor == "sqlite":
            try:
                held.enter_context(_lock().write_lock(blocking=False))
            except Timeout:
                raise _running("a portal, a worker or an agent's `teamlore mcp`") from None
        else:
            with connection.cursor() as cursor:
                cursor.execute(OTHERS, [f"{APPLICATION} "])
                if names := [name.replace(APPLICATION, "process", 1) for (name,) in cursor.fetchall()]:
                    raise _running(", ".join(names))
        yield


def _lock() -> ReadWriteLock:
    return ReadWriteLock(settings.HOME / "running.lock")


def _running(who: str) -> Outdated:
    return Outdated(f"Teamlore is still running on this database ({who}). Stop it, and try again.")
