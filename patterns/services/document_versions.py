"""The checks that a document's text passes, and the one way in which a version is added."""

import hashlib
import re
from typing import Any, NamedTuple

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.services.writing import record
from accounts.validation import check_length
from patterns import limits
from patterns.document_names import check_document_name, clash
from patterns.models import Document, DocumentVersion, Passage, Project
from patterns.redaction import redact
from patterns.screening import suspicion
from patterns.services.passages import passages_of, replace_passages
from patterns.text import Inspection

PARAGRAPH_BREAK = re.compile(r"\n\r?\n")


class Draft(NamedTuple):
    version: DocumentVersion
    passages: list[Passage]
    notices: list[str]
    author: dict[str, Any] | None = None
    """By default, whoever adds it."""


def draft(actor: Actor, name: str, content: str) -> Draft:
    """All the slow work of a write, to be done before the lock is taken."""
    inspection = Inspection()
    _check_size("content", content)
    content = inspection.clean("content", content, limits.DOCUMENT)
    _check_size("content, with its secrets redacted,", content)
    encoded = content.encode()
    version = DocumentVersion(content=content, size=len(encoded), digest=hashlib.sha256(encoded).hexdigest())
    version.suspicion = inspection.suspicion
    version.approved = bool(version.suspicion) and actor.can_moderate
    return Draft(version, passages_of(name, content), inspection.notices)


def copy_of(name: str, earlier: DocumentVersion) -> Draft:
    kept = ("content", "size", "digest", "suspicion", "approved", "deleted", "with_bank")
    version = DocumentVersion(**{field: getattr(earlier, field) for field in kept})
    # An author may read their held text, so bringing it back must not make anyone else its author.
    author = {"user": earlier.user, "token": earlier.token, "session": earlier.session}
    return Draft(version, passages_of(name, version.content), [], author if earlier.held else None)


def deletion(*, with_bank: bool = False) -> Draft:
    return Draft(DocumentVersion(deleted=True, with_bank=with_bank), [], [])


def carry_approval(version: DocumentVersion, before: DocumentVersion) -> None:
    """What a moderator has accepted needs no second look when other paragraphs change."""
    if version.held and before.approved:
        accepted = set(PARAGRAPH_BREAK.split(before.content))
        new = (each for each in PARAGRAPH_BREAK.split(version.content) if each not in accepted)
        version.approved = not suspicion("\n\n".join(new))


def add_version(actor: Actor, document: Document, new: Draft, action: str) -> None:
    """The caller holds the write lock."""
    version = new.version
    version.document, version.number = document, document.version.number + 1 if document.current_id else 1
    for name, value in (new.author or actor.authorship).items():
        setattr(version, name, value)
    version.save()
    document.current = version
    document.save()
    replace_passages(document, new.passages)
    record_on(actor, action, document)


def record_on(actor: Actor, action: str, document: Document) -> None:
    record(actor, action, str(document)[:254], document=document.pk, version=document.version.number)


def new_name(name: str) -> str:
    """Names are listed to every agent, and cannot be redacted or held back."""
    name = check_document_name(name)
    if kinds := redact(name).kinds:
        raise Invalid(f"fileName holds a secret ({', '.join(kinds)}).")
    if reason := suspicion(name):
        raise Invalid(f"This cannot name a file, because {reason}.")
    return name


def check_room(project: Project, name: str) -> None:
    names = project.documents.filter(current__deleted=False).values_list("name", flat=True)
    if reason := next(filter(None, (clash(name, other) for other in names)), ""):
        raise Invalid(f"{name} does not fit in this bank: {reason}.")


def _check_size(field: str, content: str) -> None:
    if (size := len(content.encode(errors="replace"))) > limits.DOCUMENT:
        raise Invalid(f"{field} has {size:,} bytes; the limit is 1 MB ({limits.DOCUMENT:,} bytes).")
    check_length(field, content, limits.DOCUMENT)
