"""The admin's search for patterns. It is literal, since a bulk action may follow on all that it finds."""

import re

from django.db.models import QuerySet

from patterns import limits
from patterns.models import Pattern
from patterns.search.keywords import NARROWING_TOKENS, text_index
from patterns.search.sql import Allowed
from patterns.search.terms import Query, parse

MOST_FOUND = 5_000


class AnyOrder(Query):
    @property
    def phrase(self) -> str:
        return ""


def with_every_word(patterns: QuerySet[Pattern], term: str) -> list[int]:
    """The newest row ids from the keyword index; none for an id, which it does not hold."""
    query = parse(term[: limits.QUERY])
    if not query.tokens or re.fullmatch("[0-9a-fA-F-]{8,36}", term.strip()) or not patterns.exists():
        return []
    # Past that many words the index leaves some out, so a longer search is compared as a phrase.
    if len(set(query.tokens)) <= NARROWING_TOKENS and not term.strip().startswith('"'):
        query = AnyOrder(query.tokens, query.terms, query.words)
    return text_index().containing(Allowed(patterns), query, MOST_FOUND)
