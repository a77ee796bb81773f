"""Keeps the index equal to the patterns' current revisions."""

from collections.abc import Sequence

from patterns.models import Embedding, Label, Pattern, SearchEntry
from patterns.search.keywords import text_index
from patterns.search.terms import analyse
from patterns.text import DEFAULT_DOMAIN


def index_patterns(patterns: Sequence[Pattern]) -> None:
    """Call in the transaction that adds them, so that they are searchable when it commits."""
    entries, labels = [], []
    for pattern in patterns:
        text = pattern.revision.text
        domain = "" if text.domain == DEFAULT_DOMAIN else text.domain
        terms, length = analyse([*text.prose, domain, text.category, *text.tags, *text.related_files])
        entries.append(SearchEntry(pattern=pattern, terms=terms, length=length))
        labels.append(Label(pattern=pattern, kind=Label.Kind.DOMAIN, value=text.domain.casefold()))
        labels += [Label(pattern=pattern, kind=Label.Kind.TAG, value=tag.casefold()) for tag in text.tags]
    SearchEntry.objects.bulk_create(entries)
    Label.objects.bulk_create(labels)


def reindex_pattern(pattern: Pattern) -> None:
    """The pattern has no vectors afterwards, since no model may run inside a transaction."""
    for model in (SearchEntry, Label, Embedding):
        model.objects.filter(pattern=pattern).delete()
    index_patterns([pattern])


def scrub() -> None:
    """Remove what the database's files still hold of purged patterns."""
    text_index().scrub()
