"""Plain SQL for search's inner queries, which take the ORM longer to build than the database to run."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from patterns.models import Pattern

CANDIDATE = "{candidate}"


def rows(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def in_ids(column: str, ids: Collection[int]) -> tuple[str, list[Any]]:
    """One parameter for any number of ids, so that the statement stays the same and is prepared once."""
    if connection.vendor == "sqlite":
        return f"{column} IN (SELECT value FROM json_each(%s))", [json.dumps(list(ids))]
    return f"{column} = ANY(%s::bigint[])", [list(ids)]


class Allowed:
    """A queryset's filters as a condition on any column of pattern ids, so that they are written once."""

    def __init__(self, patterns: QuerySet[Pattern]) -> None:
        self.patterns = patterns
        one = patterns.filter(pk=RawSQL(CANDIDATE, [])).values("pk")
        self._sql, self.params = one.query.sql_with_params()

    def sql(self, column: str) -> str:
        return f"EXISTS ({self._sql.replace(CANDIDATE, column)})"

    def among(self, ids: Collection[int]) -> set[int]:
        chosen, params = in_ids("chosen.id", ids)
        sql = f"SELECT chosen.id FROM patterns_pattern chosen WHERE {chosen} AND {self.sql('chosen.id')}"
        return {row[0] for row in rows(sql, [*params, *self.params])}
