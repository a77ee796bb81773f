"""Rows by key, for the reads in every agent's call. Building a queryset costs more than such a read."""

import json
from collections.abc import Collection
from functools import cache
from typing import Any

from django.db import connection, connections
from django.db.models import Model


def in_ids(column: str, ids: Collection[int]) -> tuple[str, list[Any]]:
    """One parameter for any number of ids, so that the statement stays the same and is prepared once."""
    if connection.vendor == "sqlite":
        return f"{column} IN (SELECT value FROM json_each(%s))", [json.dumps(list(ids))]
    return f"{column} = ANY(%s::bigint[])", [list(ids)]


def select[M: Model](model: type[M], condition: str, params: list[Any], *, without: str = "") -> list[M]:
    """The rows that meet an SQL condition. `without` names a field to defer."""
    start, names, converters = _reader(model, without)
    database = connections["default"]
    with database.cursor() as cursor:
        cursor.execute(start + condition, params)
        rows = [list(row) for row in cursor.fetchall()]
    for position, column, convert in converters:
        for row in rows:
            row[position] = convert(row[position], column, database)
    return [model.from_db("default", names, row) for row in rows]


def by_id[M: Model](model: type[M], ids: Collection[int | None], *, without: str = "") -> dict[Any, M]:
    wanted = {each for each in ids if each is not None}
    return {row.pk: row for row in select(model, *in_ids("id", wanted), without=without)} if wanted else {}


@cache
def _reader(model: type[Model], without: str) -> tuple[str, list[str], list[Any]]:
    fields = [field for field in model._meta.concrete_fields if field.name != without]
    columns = [field.get_col(model._meta.db_table) for field in fields]
    converters = [
        (position, column, convert)
        for position, column in enumerate(columns)
        for convert in [*connection.ops.get_db_converters(column), *column.get_db_converters(connection)]
    ]
    listed = ", ".join(f'"{field.column}"' for field in fields)
    return (
        f"SELECT {listed} FROM {model._meta.db_table} WHERE ",
        [field.attname for field in fields],
        converters,
    )
