"""The few patterns that match a prompt or an error so well that they are worth an interruption."""

from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from patterns.models import Pattern
from patterns.queries.patterns import in_given_order
from patterns.search.matching import Matcher
from patterns.search.relevance import CREDIT_FOR_WORDS, Candidate, nearness_needed
from patterns.search.sql import Allowed
from patterns.search.terms import parse

MOST = 3
CANDIDATES = 25
FINALISTS = 10
LEAST_CONFIDENCE = 0.3
# "Fix the tests" says too little to tell what it is about.
LEAST_WORDS = 3
ABOVE_SEARCH = 0.25
MOST_OF_THE_QUERY = 0.7
MOST_OF_THE_PATTERN = 0.5


def strong_matches(
    actor: Actor, among: QuerySet[Pattern], text: str, *, by_meaning: bool = True
) -> list[Pattern]:
    if len(parse(text).words) < LEAST_WORDS:
        return []
    matcher = Matcher(actor.team, text, timezone.now(), by_meaning=by_meaning)
    matcher.look(Allowed(among), CANDIDATES)
    # This sets every candidate's relevance. Search's own cut would drop what a long log has in a single line.
    matcher.matches(0)
    matches = [
        each.match for each in matcher.candidates.values() if each.match.confidence >= LEAST_CONFIDENCE
    ]
    best = sorted(matches, key=lambda match: (-match.relevance, -match.confidence))[:FINALISTS]
    finalists = in_given_order(actor, [match.id for match in best])
    return [each for each in finalists if _is_strong(each, matcher.candidates[each.pk], matcher)][:MOST]


def _is_strong(pattern: Pattern, candidate: Candidate, matcher: Matcher) -> bool:
    words = parse(f"{pattern.revision.title} {pattern.revision.content}").words
    shared = len(words & matcher.query.words)
    # A long log is mostly about other things, so there it is the pattern's words that must be found.
    if shared > LEAST_WORDS and shared >= MOST_OF_THE_PATTERN * len(words):
        return True
    if candidate.similarity is None:
        return shared >= LEAST_WORDS and candidate.coverage >= MOST_OF_THE_QUERY
    nearness = candidate.similarity + CREDIT_FOR_WORDS * candidate.coverage
    return nearness >= nearness_needed(matcher.scorer.entries) + ABOVE_SEARCH
