"""Documents as tools and routes show them."""

from accounts.actors import Actor
from patterns.models import Document, DocumentVersion, Passage
from patterns.queries.documents import may_read
from patterns.wire import Json, timestamp


def version(actor: Actor, shown: DocumentVersion) -> Json:
    return {
        "version": shown.number,
        "author": shown.author_name,
        "author_email": shown.user.email if shown.user else "",
        "at": timestamp(shown.created_at),
        "deleted": shown.deleted,
        "size": shown.size,
        "sha256": shown.digest,
        "held": shown.held,
        "withdrawn": shown.withdrawal_id is not None,
        "readable": may_read(actor, shown),
    }


def document(actor: Actor, found: Document, at: DocumentVersion | None = None) -> Json:
    return {"project": found.project.name, "name": found.name} | version(actor, at or found.version)


def passage(hit: Passage) -> Json:
    return {
        "project": hit.document.project.name,
        "name": hit.document.name,
        "version": hit.document.version.number,
        "line": hit.line,
        "heading": hit.heading,
        "text": hit.text,
    }
