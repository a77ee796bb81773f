"""Reads the tables of another program's SQLite file, which may be in use, and may come from anyone."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from accounts.errors import Invalid

type Row = dict[str, Any]

ATTEMPTS = 20
WAL_HEADER = 32
# An honest file needs fewer steps than it has bytes, and holds no more text than it has room for.
WORK_PER_BYTE = 4
STEPS_PER_CHECK = 1_000


class Tables:
    def __init__(self, connection: sqlite3.Connection, name: str, size: int) -> None:
        self._connection, self._name = connection, name
        self._steps = self._characters = WORK_PER_BYTE * size + 1_000_000
        connection.setconfig(sqlite3.SQLITE_DBCONFIG_DEFENSIVE, True)
        connection.setconfig(sqlite3.SQLITE_DBCONFIG_TRUSTED_SCHEMA, False)
        connection.set_progress_handler(self._out_of_steps, STEPS_PER_CHECK)
        connection.execute("PRAGMA cell_size_check = ON")
        # Bytes that are no UTF-8 then cost their own record, and not the whole table.
        connection.text_factory = lambda data: data.decode(errors="surrogateescape")

    def columns(self, table: str) -> set[str]:
        """Empty unless it is a plain table: a view, a virtual table or a computed column runs code."""
        stored = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ? AND rootpage > 0"
        if not self._connection.execute(stored, [table]).fetchone():
            return set()
        columns = self._connection.execute(
            "SELECT name, hidden FROM pragma_table_xinfo(?)", [table]
        ).fetchall()
        return set() if any(hidden for _, hidden in columns) else {name for name, _ in columns}

    def rows(self, table: str) -> Iterator[Row]:
        """For a table that has `columns`."""
        cursor = self._connection.execute(f'SELECT * FROM "{table}"')
        names = [column[0] for column in cursor.description]
        for values in cursor:
            self._characters -= sum(len(value) for value in values if isinstance(value, str | bytes))
            if self._characters < 0:
                raise Invalid(f"{self._name} unfolds to far more text than a file of its size can hold.")
            yield dict(zip(names, values, strict=True))

    def _out_of_steps(self) -> bool:
        self._steps -= STEPS_PER_CHECK
        return self._steps < 0


@contextmanager
def open_tables(path: Path) -> Iterator[Tables]:
    """Works on a copy, since even a read-only connection makes files beside a database in WAL mode."""
    with TemporaryDirectory(prefix="teamlore-") as scratch:
        copy = Path(scratch, "copy.db")
        _copy_at_rest(path.resolve(), copy)
        size = sum(file.stat().st_size for file in copy.parent.iterdir())
        try:
            with closing(sqlite3.connect(f"{copy.as_uri()}?mode=ro", uri=True)) as connection:
                yield Tables(connection, path.name, size)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise Invalid(f"Cannot read {path.name} as an SQLite database: {error}.") from None


def _copy_at_rest(path: Path, copy: Path) -> None:
    """The log may grow meanwhile, as its frames have checksums. It must not restart, nor the file change."""
    for _ in range(ATTEMPTS):
        before = _state(path)
        shutil.copyfile(path, copy)
        Path(f"{copy}-wal").write_bytes(_beside(path, "-wal"))
        if not any(_beside(path, "-journal", 8)) and _state(path) == before:
            return
        time.sleep(0.05)
    raise Invalid(f"{path.name} is in the middle of a write. Start and stop its program, then try again.")


def _state(path: Path) -> tuple[int, int, bytes]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size, _beside(path, "-wal", WAL_HEADER)


def _beside(path: Path, suffix: str, size: int = -1) -> bytes:
    try:
        with Path(f"{path}{suffix}").open("rb") as file:
            return file.read(size)
    except FileNotFoundError:
        return b""
