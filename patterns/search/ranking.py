"""The order of matches. Pure."""

from collections.abc import Iterable
from dataclasses import dataclass

COMPARABLE = 0.9


@dataclass(slots=True)
class Match:
    id: int
    uid: str
    confidence: float
    literal: bool
    """The query stands in the pattern as it was typed."""
    relevance: float = 0.0
    bar: float = 0.0
    """The least relevance that is comparable to this match's."""


def in_order(matches: Iterable[Match]) -> list[Match]:
    """By relevance, but by confidence among those that are comparable to the best of their band."""
    by_relevance = sorted(matches, key=lambda match: -match.relevance)
    bar = float("inf")
    for match in by_relevance:
        if match.relevance < bar:
            bar = match.relevance * COMPARABLE
        match.bar = bar
    return sorted(
        by_relevance, key=lambda match: (-match.bar, -match.confidence, -match.relevance, match.uid)
    )


def with_literals_inside(ordered: list[Match], limit: int) -> list[Match]:
    """Let patterns that hold the query itself take the last places from those that only come near it."""
    inside = {match.id for match in sorted(ordered, key=lambda match: not match.literal)[:limit]}
    return sorted(ordered, key=lambda match: match.id not in inside)
