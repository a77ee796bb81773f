"""The vector scan inside PostgreSQL, where the server has pgvector."""

import logging
from functools import cache
from typing import TYPE_CHECKING

from django.db import DatabaseError, connection, transaction

from patterns.search.sql import Allowed, rows

if TYPE_CHECKING:
    from patterns.search.encoder import Vector

logger = logging.getLogger(__name__)

# The column follows from the stored bytes, so no write knows of it and adding it later fills it in.
# halfvec holds a signed byte exactly.
STATEMENTS = (
    "CREATE EXTENSION IF NOT EXISTS vector",
    """CREATE OR REPLACE FUNCTION patterns_halfvec(bytes bytea) RETURNS halfvec IMMUTABLE LANGUAGE sql
       RETURN (SELECT array_agg((get_byte(bytes, at) # 128) - 128 ORDER BY at)
               FROM generate_series(0, length(bytes) - 1) at)::halfvec""",
    """ALTER TABLE patterns_embedding
       ADD COLUMN native halfvec GENERATED ALWAYS AS (patterns_halfvec(vector)) STORED""",
)


@cache
def has_pgvector() -> bool:
    column = "SELECT FROM pg_attribute WHERE attrelid = 'patterns_embedding'::regclass AND attname = 'native'"
    return connection.vendor == "postgresql" and bool(rows(column))


def enable_pgvector() -> None:
    """Not a migration, since an operator may install the extension at any time."""
    if has_pgvector():
        return
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            for statement in STATEMENTS:
                cursor.execute(statement)
    except DatabaseError as error:
        logger.info("Vectors are scanned in process, without pgvector: %s", str(error).partition("\n")[0])
    has_pgvector.cache_clear()


def nearest(allowed: Allowed, team: int, model: str, query: "Vector", count: int) -> list[int]:
    """Exact, with the filters inside the scan: an approximate index loses matches to them."""
    sql = f"""
        SELECT pattern_id FROM patterns_embedding passage
        WHERE team_id = %s AND model = %s AND native IS NOT NULL AND {allowed.sql("passage.pattern_id")}
        ORDER BY native <=> %s::halfvec, pattern_id LIMIT %s"""
    return [row[0] for row in rows(sql, [team, model, *allowed.params, str(query.tolist()), count])]
