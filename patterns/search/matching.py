"""Finds the patterns that match a query, and how well: by its words and by its meaning."""

from datetime import datetime

from django.db.models import QuerySet

from accounts.models import Team
from patterns.confidence import Score, days_between
from patterns.models import Pattern, SearchEntry
from patterns.search import vectors
from patterns.search.bm25 import Scorer
from patterns.search.keywords import text_index
from patterns.search.meaning import encoder
from patterns.search.ranking import Match
from patterns.search.relevance import Candidate, relevant
from patterns.search.terms import parse

STANDING = ("uid", "confirmations", "corrections", "last_confirmed_at", "pinned")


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

    def matches(self, floor: float) -> dict[int, Match]:
        by_meaning = self.vector is not None
        return relevant(self.candidates.values(), self.scorer.entries, by_meaning=by_meaning, floor=floor)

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
