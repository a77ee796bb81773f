"""What a withdrawal does to documents. A text reverts by a new version, so that history and sync see it."""

from accounts.actors import Actor
from accounts.models import Role
from accounts.services.writing import writing
from patterns.document_names import clash
from patterns.models import Document, DocumentVersion, Withdrawal
from patterns.queries import withdrawals as queries
from patterns.queries.documents import documents
from patterns.services import document_versions as versions
from patterns.services.document_merging import move_aside


def withdraw_documents(actor: Actor, withdrawal: Withdrawal) -> None:
    for pk in sorted(queries.documents_touched_by(withdrawal)):
        with writing(actor, Role.MODERATOR, "withdraw"):
            queries.standing_versions(withdrawal).filter(document=pk).update(withdrawal=withdrawal)
            _settle(actor, pk, "document.withdrawal_applied")


def put_documents_back(actor: Actor, withdrawal: Withdrawal) -> None:
    marked = DocumentVersion.objects.filter(withdrawal=withdrawal)
    for pk in sorted(set(marked.values_list("document", flat=True))):
        with writing(actor, Role.MODERATOR, "undo a withdrawal"):
            marked.filter(document=pk).update(withdrawal=None)
            for other in queries.withdrawals(actor).filter(undone_at=None).exclude(pk=withdrawal.pk):
                queries.standing_versions(other).filter(document=pk).update(withdrawal=other)
            _settle(actor, pk, "document.withdrawal_undone")


def _settle(actor: Actor, pk: int, action: str) -> None:
    """Give a document its latest state that stands, or delete it if none does."""
    if (document := documents(actor, deleted=True).filter(pk=pk).first()) is None:
        return
    standing = queries.standing_version(document.versions.all())
    new = versions.copy_of(document.name, standing) if standing else versions.deletion()
    if new.version.digest == document.version.digest and not document.version.withdrawal_id:
        return
    if document.deleted and not new.version.deleted:
        _make_room(actor, document)
    new.version.automatic = True
    versions.add_version(actor, document, new, action)


def _make_room(actor: Actor, returning: Document) -> None:
    others = returning.project.documents.exclude(pk=returning.pk)
    live = others.filter(current__deleted=False).values_list("name", flat=True)
    if any(clash(returning.name, name) for name in live):
        move_aside(actor, returning, "restored", list(others.values_list("name", flat=True)))
