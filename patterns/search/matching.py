"""Finds the patterns that match a query, and how well: by its words and by its meaning."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.models import Team
from patterns.confidence import Score, days_between
from patterns.models import Pattern, SearchEntry
from patterns.search import vectors
from patterns.search.bm25 import Scorer
from patterns.search.keywords import text_index
from patterns.search.meaning import encoder
from patterns.search.ranking import Match
from patterns.search.terms import parse

MEANING_WEIGHT = 0.8
CLOSE_ENOUGH = 0.3
ENOUGH_OF_THE_WORDS = 0.3
ALL_OF_THE_WORDS = 0.999
# What a pattern that has all of the query's words typically scores, for one that has no vector yet.
ASSUMED_SIMILARITY = 0.6
STANDING = ("uid", "confirmations", "corrections", "last_confirmed_at", "pinned")


class Candidate(NamedTuple):
    match: Match
    keywords: float
    coverage: float
    similarity: float | None


class Matcher:
    """One query's candidates so far. `look` adds more, for as long as the caller needs them."""

    def __init__(self, team: Team, query: str, now: datetime) -> None:
        self.team, self.now = team, now
        self.query = parse(query)
        self.scorer = Scorer(self.query)
        self.model = encoder()
        self.vector = self.model.encode(query) if self.model and self.query.has_meaning else None
        self.candidates: dict[int, Candidate] = {}

    def look(self, patterns: QuerySet[Pattern], count: int) -> list[int]:
        """Take `count` candidates from each source; return the last of each source that has more."""
        sources = [text_index().containing(patterns, self.query, count)] if self.query.tokens else []
        if leading := self.scorer.leading_terms():
            sources.append(text_index().best(patterns, leading, count))
        if self.model and self.vector is not None:
            sources.append(vectors.nearest(self.team, patterns, self.model, self.vector, count))
        self._load({each for source in sources for each in source} - self.candidates.keys())
        return [source[-1] for source in sources if len(source) == count]

    def matches(self) -> dict[int, Match]:
        best = max((candidate.keywords for candidate in self.candidates.values()), default=0) or 1
        found = {}
        for match, keywords, coverage, similarity in self.candidates.values():
            if similarity is None:
                on_topic, similarity = coverage >= ENOUGH_OF_THE_WORDS, ASSUMED_SIMILARITY * coverage
            else:
                on_topic = similarity >= CLOSE_ENOUGH or coverage >= ALL_OF_THE_WORDS
            if on_topic or match.literal:
                weight = 0 if self.vector is None else MEANING_WEIGHT
                match.relevance = weight * max(similarity, 0) + (1 - weight) * keywords / best
                found[match.id] = match
        return found

    def _load(self, ids: set[int]) -> None:
        near = (
            vectors.similarities(ids, self.model, self.vector)
            if self.model and self.vector is not None
            else {}
        )
        entries = SearchEntry.objects.filter(pk__in=ids)
        rows = entries.values_list("pk", "terms", "length", *(f"pattern__{name}" for name in STANDING))
        phrase = self.query.phrase
        for pk, terms, length, uid, confirmations, corrections, confirmed_at, pinned in rows:
            days = 0 if pinned else days_between(confirmed_at, self.now)
            confidence = Score(confirmations, corrections, days, self.team.half_life_days).value
            match = Match(pk, uid, confidence, literal=phrase in terms)
            self.candidates[pk] = Candidate(match, *self.scorer.score(terms, length), near.get(pk))
