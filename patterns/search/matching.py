"""Finds the patterns that match a query, and how well."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import Team
from patterns.confidence import Score, days_between
from patterns.models import Pattern, SearchEntry
from patterns.search.bm25 import Scorer
from patterns.search.keywords import text_index
from patterns.search.ranking import Match
from patterns.search.terms import parse

ENOUGH_OF_THE_WORDS = 0.3


class Candidate(NamedTuple):
    match: Match
    keywords: float
    coverage: float


class Matcher:
    """One query's candidates so far. `look` adds more, for as long as the caller needs them."""

    def __init__(self, team: Team, query: str, now: datetime) -> None:
        self.team, self.now = team, now
        self.query = parse(query)
        self.scorer = Scorer(self.query)
        self.candidates: dict[int, Candidate] = {}

    def look(self, patterns: QuerySet[Pattern], count: int) -> list[int]:
        """Take `count` candidates from each source; return the last of each source that has more."""
        sources = [text_index().containing(patterns, self.query, count)] if self.query.tokens else []
        if leading := self.scorer.leading_terms():
            sources.append(text_index().best(patterns, leading, count))
        self._load(patterns, {each for source in sources for each in source})
        return [source[-1] for source in sources if len(source) == count]

    def matches(self) -> dict[int, Match]:
        best = max((candidate.keywords for candidate in self.candidates.values()), default=0) or 1
        found = {}
        for match, keywords, coverage in self.candidates.values():
            if match.literal or coverage >= ENOUGH_OF_THE_WORDS:
                match.relevance = keywords / best
                found[match.id] = match
        return found

    def _load(self, patterns: QuerySet[Pattern], ids: set[int]) -> None:
        entries = SearchEntry.objects.filter(
            Exists(patterns.filter(pk=OuterRef("pk"))), pk__in=ids - self.candidates.keys()
        )
        standing = ("uid", "confirmations", "corrections", "last_confirmed_at", "pinned")
        rows = entries.values_list("pk", "terms", "length", *(f"pattern__{name}" for name in standing))
        phrase = self.query.phrase
        for pk, terms, length, uid, confirmations, corrections, confirmed_at, pinned in rows:
            days = 0 if pinned else days_between(confirmed_at, self.now)
            confidence = Score(confirmations, corrections, days, self.team.half_life_days).value
            match = Match(pk, uid, confidence, literal=phrase in terms)
            self.candidates[pk] = Candidate(match, *self.scorer.score(terms, length))
