"""Finds the patterns that match a query, and how well: by its words and by its meaning."""

from datetime import UTC, datetime

from accounts.models import Team
from accounts.rows import in_ids, rows
from patterns.confidence import Score, days_between
from patterns.search import vectors
from patterns.search.bm25 import Scorer
from patterns.search.keywords import text_index
from patterns.search.meaning import encoder
from patterns.search.ranking import Match
from patterns.search.relevance import Candidate, relevant
from patterns.search.sql import Allowed
from patterns.search.terms import parse


class Matcher:
    """One query's candidates so far. `look` adds more, for as long as the caller needs them."""

    def __init__(self, team: Team, query: str, now: datetime, *, by_meaning: bool = True) -> None:
        self.team, self.now = team, now
        self.query = parse(query)
        self.model = encoder() if by_meaning and self.query.has_meaning else None
        self.vector = self.model.encode(query) if self.model else None
        self.scorer = Scorer(self.query)
        self.candidates: dict[int, Candidate] = {}

    def look(self, allowed: Allowed, count: int) -> list[int]:
        """Take `count` candidates from each source; return the last of each source that has more."""
        sources = [text_index().containing(allowed, self.query, count)] if self.query.tokens else []
        if leading := self.scorer.leading_terms(alone=self.vector is None):
            sources.append(text_index().best(allowed, leading, count))
        if self.model and self.vector is not None:
            sources.append(vectors.nearest(self.team, allowed, self.model, self.vector, count))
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
        chosen, params = in_ids("pattern_id", ids)
        sql = f"""
            SELECT id, terms, length, CAST(uid AS text), confirmations, corrections, pinned, last_confirmed_at
            FROM patterns_searchentry JOIN patterns_pattern ON id = pattern_id WHERE {chosen}"""
        phrase, half_life = self.query.phrase, self.team.half_life_days
        for pk, terms, length, uid, confirmations, corrections, pinned, moment in rows(sql, params):
            # SQLite returns UTC with no zone.
            days = 0 if pinned else days_between(moment.replace(tzinfo=moment.tzinfo or UTC), self.now)
            confidence = Score(confirmations, corrections, days, half_life).value
            match = Match(pk, uid, confidence, literal=phrase in terms)
            self.candidates[pk] = Candidate(match, *self.scorer.score(terms, length), near.get(pk))
