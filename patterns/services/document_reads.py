"""Which version each agent session has seen. It is in the database, so that every process knows."""

from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Role
from accounts.services.writing import writing
from patterns.models import Document, DocumentRead
from patterns.queries.documents import get_document, readable

KEPT = timedelta(days=30)


def read_document(actor: Actor, project: str, name: str) -> Document:
    """Return a document whose content the actor may see, and let this session replace that version."""
    document = get_document(actor, project, name)
    readable(actor, document.version).refresh_from_db(fields=["content"])
    if actor.can_write and actor.session and version_seen(actor, document) != document.version.number:
        # On a full disk reads go on, and a later update is told to read again.
        with suppress(DatabaseError), writing(actor, Role.MEMBER, "read documents"):
            _note(actor, document)
    return document


def note_written(actor: Actor, document: Document) -> None:
    """Agents that send no session share one, so what one of them wrote says nothing of what another saw."""
    shared = actor.token is not None and actor.session.startswith(actor.token.session_prefix)
    if actor.session and not shared:
        _note(actor, document)


def version_seen(actor: Actor, document: Document) -> int | None:
    reads = document.reads.filter(user=actor.user, session=actor.session)
    return reads.values_list("number", flat=True).first()


def forget_old_reads(actor: Actor) -> int:
    old = DocumentRead.objects.filter(document__team=actor.team, read_at__lt=timezone.now() - KEPT)
    with writing(actor, Role.MODERATOR, "forget old reads"):
        return old.delete()[0]


def _note(actor: Actor, document: Document) -> None:
    seen = {"number": document.version.number, "read_at": timezone.now()}
    document.reads.update_or_create(user=actor.user, session=actor.session, defaults=seen)
