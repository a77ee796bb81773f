"""Telling a backup from any other file, and opening one as a database."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.contrib.contenttypes.models import ContentType
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper

from accounts.errors import Invalid

# SQLite's header: its signature, the page size, the number of pages and the application id.
HEADER = struct.Struct(">16sH10xI36xI")
SIGNATURE = b"SQLite format 3\0"
APPLICATION_ID = int.from_bytes(b"TLbk")


def mark_as_backup(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def promised_size(path: Path) -> int | None:
    """The size that a backup's header gives, or None if the file is no backup."""
    with path.open("rb") as file:
        signature, page_size, pages, application = HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size))
    if (signature, application) != (SIGNATURE, APPLICATION_ID):
        return None
    return (65_536 if page_size == 1 else page_size) * pages


def check_whole(path: Path) -> None:
    promised, size = promised_size(path), path.stat().st_size
    if promised is None:
        raise Invalid(f"{path} is not a file that `teamlore backup` wrote.")
    if size < promised:
        raise Invalid(f"{path} is cut short: it has {size:,} of its {promised:,} bytes.")
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
            [verdict] = database.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise Invalid(f"{path} is damaged: {verdict.splitlines()[-1]}.")


@contextmanager
def opened(path: Path, alias: str = "backup") -> Iterator[BaseDatabaseWrapper]:
    """Make a scratch file one of this thread's databases."""
    options = {"init_command": "PRAGMA synchronous=OFF"}
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    database = DatabaseWrapper(connections.configure_settings({"default": config})["default"], alias)
    connections[alias] = database
    try:
        yield database
    finally:
        database.close()
        del connections[alias]


@contextmanager
def opened_as_default(path: Path) -> Iterator[BaseDatabaseWrapper]:
    """For migrating: a data migration that names no database must reach the file, and never the live one."""
    live = connections[DEFAULT_DB_ALIAS]
    ContentType.objects.clear_cache()
    try:
        with opened(path, DEFAULT_DB_ALIAS) as database:
            yield database
    finally:
        connections[DEFAULT_DB_ALIAS] = live
        ContentType.objects.clear_cache()
