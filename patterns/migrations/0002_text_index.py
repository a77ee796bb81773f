"""Puts each database's own text index over the analysed terms.

On SQLite, a later migration that rebuilds patterns_searchentry must create the triggers again.
"""

from typing import Any

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        """CREATE VIRTUAL TABLE patterns_fts USING fts5(
            terms, content='patterns_searchentry', content_rowid='pattern_id', tokenize='ascii')""",
        "CREATE VIRTUAL TABLE patterns_vocabulary USING fts5vocab(patterns_fts, row)",
        """CREATE TRIGGER patterns_fts_insert AFTER INSERT ON patterns_searchentry BEGIN
            INSERT INTO patterns_fts(rowid, terms) VALUES (new.pattern_id, new.terms); END""",
        """CREATE TRIGGER patterns_fts_delete AFTER DELETE ON patterns_searchentry BEGIN
            INSERT INTO patterns_fts(patterns_fts, rowid, terms) VALUES ('delete', old.pattern_id, old.terms); END""",
    ],
    "postgresql": [
        """ALTER TABLE patterns_searchentry ADD COLUMN words tsvector
            GENERATED ALWAYS AS (array_to_tsvector(string_to_array(btrim(terms), ' '))) STORED""",
        "CREATE INDEX patterns_words ON patterns_searchentry USING gin (words) WITH (gin_pending_list_limit = 64)",
    ],
}


def create_index(apps: Any, schema_editor: Any) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("patterns", "0001_initial")]
    operations = [migrations.RunPython(create_index)]
