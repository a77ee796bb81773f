"""Keeps both documents when two meet under one name."""

from collections.abc import Collection
from itertools import count

from django.utils.text import slugify

from accounts.actors import Actor
from accounts.services.writing import record
from patterns import limits
from patterns.document_names import clash, document_key
from patterns.models import Document, Project


def make_room_for_documents(actor: Actor, source: Project, target: Project) -> None:
    """Call under the write lock, before the source's rows move to the target."""
    ours, theirs = (
        list(each.documents.select_related("current").defer("current__content")) for each in (source, target)
    )
    for document in ours:
        for other in theirs:
            both_live = not (document.deleted or other.deleted)
            if document.key == other.key or (both_live and clash(document.name, other.name)):
                loser = other if other.deleted and not document.deleted else document
                move_aside(actor, loser, f"from {loser.project}", [each.name for each in (*ours, *theirs)])


def move_aside(actor: Actor, document: Document, label: str, taken: Collection[str]) -> None:
    """Put a document in a folder named after the label."""
    folder, was = slugify(label)[:60], document.name
    for number in count(1):
        prefix = f"{folder}/" if number == 1 else f"{folder}-{number}/"
        name = prefix + was
        if len(name) > limits.PATH:
            name = prefix + was.rpartition("/")[2]
        if not any(clash(name, other) for other in taken):
            break
    document.name, document.key = name, document_key(name)
    document.save(update_fields=["name", "key"])
    record(actor, "document.renamed", str(document)[:254], document=document.pk, was=was)
