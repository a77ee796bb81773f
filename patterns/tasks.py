"""The background jobs. Each is an idempotent sweep over one team, and returns how many rows it dealt with."""

from collections.abc import Callable

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.models import Team
from patterns.services import embedding, upkeep

JOBS: dict[str, Callable[[Actor], int]] = {
    "embed": lambda actor: sum(embedding.embed_in_batches(actor, embedding.unembedded(actor))),
    "drop-old-vectors": embedding.drop_other_models,
    "refresh-confidence": upkeep.refresh_confidence,
    "set-aside-unreviewed": upkeep.set_aside_unreviewed,
    "purge-forgotten": upkeep.purge_forgotten,
}


def run_job(name: str) -> int:
    """Run one job for every team."""
    if name not in JOBS:
        raise NotFound(f"There is no job named {name!r}. Jobs: {', '.join(JOBS)}.")
    return sum(JOBS[name](Actor.operator(team)) for team in Team.objects.all())
