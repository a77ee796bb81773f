"""Plain SQL for search's inner queries, which take the ORM longer to build than the database to run."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from accounts.rows import in_ids
from patterns.models import Pattern

CANDIDATE = "{candidate}"
# Most filters pass most patterns, so it pays to rank a few times too many first and filter only those.
OVERSHOOT = 4


def rows(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


class Allowed:
    """A queryset's filters as a condition on any column of pattern ids, so that they are written once."""

    def __init__(self, patterns: QuerySet[Pattern]) -> None:
        self.patterns = patterns
        one = patterns.filter(pk=RawSQL(CANDIDATE, [])).values("pk")
        self._sql, self.params = one.query.sql_with_params()

    def sql(self, column: str) -> str:
        return f"EXISTS ({self._sql.replace(CANDIDATE, column)})"

    def among(self, ids: Sequence[int]) -> list[int]:
        """Those that pass, in the order given."""
        chosen, params = in_ids("chosen.id", ids)
        sql = f"SELECT chosen.id FROM patterns_pattern chosen WHERE {chosen} AND {self.sql('chosen.id')}"
        passed = {row[0] for row in rows(sql, [*params, *self.params])}
        return [each for each in ids if each in passed]
