"""The background jobs, in the order in which they run. Each is an idempotent sweep over the database."""

from collections.abc import Generator
from datetime import timedelta

from django.core.management import call_command

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.oauth.connections import clear_expired
from patterns.jobs.fetching import fetch_model
from patterns.jobs.sweeps import NIGHTLY, Sweep
from patterns.services import (
    announcing,
    document_reads,
    document_upkeep,
    embedding,
    passages,
    scanning,
    upkeep,
    usage,
)

MINUTE = timedelta(minutes=1)
# Each lane has a thread of its own, so that neither a scan nor the night's work holds up a dispute.
LANES = ("prompt", "light", "heavy")


def _embed(actor: Actor) -> Generator[int]:
    yield from embedding.embed_in_batches(actor, embedding.unembedded(actor))
    yield from passages.embed_passages(actor, passages.unembedded_passages(actor))


def _scan(actor: Actor) -> Generator[int]:
    yield from scanning.scan_conflicts(actor)


def _scan_note() -> str:
    state, sentence = scanning.conflict_model_status()
    return sentence if state == "unavailable" else ""


EMBED = Sweep(
    "embed",
    MINUTE,
    _embed,
    first=fetch_model,
    note=lambda: fetch_model.note,
    size=lambda actor: len(embedding.unembedded(actor)) + len(passages.unembedded_passages(actor)),
    lane="heavy",
)
JOBS = [
    EMBED,
    Sweep("index-vectors", 10 * MINUTE, first=embedding.index_vectors, lane="heavy"),
    Sweep(
        "scan-conflicts",
        MINUTE,
        _scan,
        note=_scan_note,
        size=lambda actor: len(scanning.unscanned(actor)),
        lane="heavy",
    ),
    Sweep("drop-old-vectors", NIGHTLY, embedding.drop_other_models),
    Sweep("refresh-confidence", NIGHTLY, upkeep.refresh_confidence),
    Sweep("set-aside-unreviewed", NIGHTLY, upkeep.set_aside_unreviewed),
    Sweep("purge-forgotten", NIGHTLY, upkeep.purge_forgotten),
    Sweep("purge-deleted-documents", NIGHTLY, document_upkeep.purge_deleted),
    Sweep("forget-old-reads", NIGHTLY, document_reads.forget_old_reads),
    Sweep("forget-old-usage", NIGHTLY, usage.forget_old_usage),
    Sweep("clear-sessions", NIGHTLY, first=lambda: call_command("clearsessions")),
    Sweep("clear-oauth", NIGHTLY, first=clear_expired),
    Sweep("announce-disputes", timedelta(seconds=8), announcing.announce_disputes, lane="prompt"),
    Sweep("send-digest", timedelta(hours=1), announcing.send_digest),
]


def job_named(name: str) -> Sweep:
    for job in JOBS:
        if job.name == name:
            return job
    raise NotFound(f"There is no job named {name!r}. Jobs: {', '.join(job.name for job in JOBS)}.")


def jobs_in(*lanes: str) -> list[Sweep]:
    return [job for job in JOBS if job.lane in lanes]
