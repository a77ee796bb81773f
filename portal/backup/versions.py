"""Which migrations a database has been through."""

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader

from accounts.errors import Invalid


def version_of(database: BaseDatabaseWrapper, name: str) -> list[tuple[str, str]]:
    """The last migration that each app has applied. Refuses a database that this version cannot read."""
    loader = MigrationLoader(database)
    known = {key for own, each in loader.disk_migrations.items() for key in (own, *each.replaces)}
    if unknown := sorted(set(loader.applied_migrations) - known):
        raise Invalid(
            f"{name} is from a newer version of Teamlore (it has the migration {'.'.join(unknown[0])}). "
            "Upgrade Teamlore first."
        )
    applied = set(loader.applied_migrations) & set(loader.graph.nodes)
    followed = {
        parent.key for key in applied for parent in loader.graph.node_map[key].parents if parent[0] == key[0]
    }
    return sorted(applied - followed)
