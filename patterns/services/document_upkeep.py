"""What moderators and time do to documents: approving and purging."""

from django.utils import timezone

from accounts.actors import Actor
from accounts.errors import Invalid, Outdated
from accounts.models import Role
from accounts.services.writing import writing
from patterns.models import Document
from patterns.queries.documents import documents, get_document
from patterns.search.index import scrub
from patterns.services.document_versions import record_on
from patterns.services.upkeep import GRACE


def approve_document(actor: Actor, project: str, name: str, version: int) -> Document:
    """Let everyone read a held text. `version` is the one that the moderator looked at."""
    with writing(actor, Role.MODERATOR, "approve documents"):
        document = get_document(actor, project, name)
        if document.version.number != version:
            raise Outdated(f"{document.name} is no longer at version {version}. Read it again.")
        if not document.version.suspicion:
            raise Invalid(f"{document.name} needs no approval.")
        document.version.approved = True
        document.version.save(update_fields=["approved"])
        record_on(actor, "document.approved", document)
    return document


def purge_document(actor: Actor, project: str, name: str) -> None:
    """Destroy a document for good, with every version and passage."""
    with writing(actor, Role.MODERATOR, "purge documents"):
        _destroy(actor, get_document(actor, project, name, deleted=True))
    scrub()


def purge_deleted(actor: Actor) -> int:
    """What a withdrawal took away stays, so that the withdrawal can be undone."""
    deleted = documents(actor, deleted=True).filter(current__deleted=True, current__automatic=False)
    due = deleted.filter(current__created_at__lt=timezone.now() - GRACE)
    purged = 0
    for pk in list(due.values_list("pk", flat=True)):
        with writing(actor, Role.MODERATOR, "purge documents"):
            if document := due.filter(pk=pk).first():
                _destroy(actor, document)
                purged += 1
    if purged:
        scrub()
    return purged


def _destroy(actor: Actor, document: Document) -> None:
    record_on(actor, "document.purged", document)
    document.delete()
