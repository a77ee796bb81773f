"""The two text indexes. They only propose candidates; `bm25` scores them, alike on both databases."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from patterns.models import Pattern
from patterns.search.terms import Query

# Enough of a long phrase's tokens to narrow it down; the phrase itself is then compared in full.
NARROWING_TOKENS = 6


def rows(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def among(patterns: QuerySet[Pattern], column: str) -> tuple[str, tuple[Any, ...]]:
    """An SQL condition that holds where the column has the id of one of these patterns."""
    sql, params = patterns.filter(pk=RawSQL(column, [])).values("pk").query.sql_with_params()
    return f"EXISTS ({sql})", params


def in_ids(column: str, ids: Collection[int]) -> tuple[str, list[Any]]:
    """One parameter for any number of ids, so that the statement stays the same and is prepared once."""
    if connection.vendor == "sqlite":
        return f"{column} IN (SELECT value FROM json_each(%s))", [json.dumps(list(ids))]
    return f"{column} = ANY(%s::bigint[])", [list(ids)]


def allowed_ids(patterns: QuerySet[Pattern], ids: Collection[int]) -> set[int]:
    chosen, first = in_ids("chosen.id", ids)
    allowed, second = among(patterns, "chosen.id")
    sql = f"SELECT chosen.id FROM patterns_pattern chosen WHERE {chosen} AND {allowed}"
    return {row[0] for row in rows(sql, [*first, *second])}


def _narrowing(query: Query) -> list[str]:
    by_promise = sorted(set(query.tokens), key=lambda token: (token not in query.words, -len(token), token))
    return by_promise[:NARROWING_TOKENS]


class Fts5:
    def frequencies(self, terms: Sequence[str]) -> dict[str, int]:
        marks = ", ".join(["%s"] * len(terms))
        return dict(rows(f"SELECT term, doc FROM patterns_vocabulary WHERE term IN ({marks})", terms))

    def best(self, patterns: QuerySet[Pattern], weights: Mapping[str, float], count: int) -> list[int]:
        allowed, params = among(patterns, "patterns_fts.rowid")
        sql = f"""
            SELECT rowid FROM patterns_fts WHERE patterns_fts MATCH %s AND {allowed}
            ORDER BY bm25(patterns_fts), rowid LIMIT %s"""
        return [row[0] for row in rows(sql, [" OR ".join(f'"{term}"' for term in weights), *params, count])]

    def containing(self, patterns: QuerySet[Pattern], query: Query, count: int) -> list[int]:
        allowed, params = among(patterns, "patterns_fts.rowid")
        sql = f"""
            SELECT rowid FROM patterns_fts
            WHERE patterns_fts MATCH %s AND instr(terms, %s) AND {allowed} ORDER BY rowid DESC LIMIT %s"""
        match = " AND ".join(f'"{token}"' for token in _narrowing(query))
        return [row[0] for row in rows(sql, [match, query.phrase, *params, count])]

    def scrub(self) -> None:
        # FTS5 keeps deleted words in old segments until they merge, and the log keeps old pages.
        rows("INSERT INTO patterns_fts(patterns_fts) VALUES ('optimize')")
        if not connection.in_atomic_block:
            rows("PRAGMA wal_checkpoint(TRUNCATE)")


class PostgresText:
    def frequencies(self, terms: Sequence[str]) -> dict[str, int]:
        count = "(SELECT count(*) FROM patterns_searchentry WHERE words @@ %s::tsquery)"
        counts = rows("SELECT " + ", ".join([count] * len(terms)), [f"'{term}'" for term in terms])
        return dict(zip(terms, counts[0], strict=True))

    def best(self, patterns: QuerySet[Pattern], weights: Mapping[str, float], count: int) -> list[int]:
        """`ts_rank` knows nothing of how rare a word is, so the weights are summed here."""
        allowed, params = among(patterns, "entry.pattern_id")
        score = " + ".join(["(words @@ %s::tsquery)::int * %s"] * len(weights))
        sql = f"""
            SELECT pattern_id FROM patterns_searchentry entry WHERE words @@ %s::tsquery AND {allowed}
            ORDER BY ({score}) / (1 + length / 200.0) DESC, pattern_id LIMIT %s"""
        match = " | ".join(f"'{term}'" for term in weights)
        summands = [value for term, weight in weights.items() for value in (f"'{term}'", weight)]
        return [row[0] for row in rows(sql, [match, *params, *summands, count])]

    def containing(self, patterns: QuerySet[Pattern], query: Query, count: int) -> list[int]:
        allowed, params = among(patterns, "entry.pattern_id")
        sql = f"""
            SELECT pattern_id FROM patterns_searchentry entry
            WHERE words @@ %s::tsquery AND strpos(terms, %s) > 0 AND {allowed}
            ORDER BY pattern_id + 0 DESC LIMIT %s"""
        match = " & ".join(f"'{token}'" for token in _narrowing(query))
        return [row[0] for row in rows(sql, [match, query.phrase, *params, count])]

    def scrub(self) -> None:
        """Autovacuum reclaims the deleted rows."""


def text_index() -> Fts5 | PostgresText:
    return Fts5() if connection.vendor == "sqlite" else PostgresText()
