"""What sets two claims apart, and how a reason quotes it. Pure."""

from collections.abc import Iterable
from typing import NamedTuple

from patterns.conflicts import vocabulary as words
from patterns.conflicts.claims import Claim, Word


class Difference(NamedTuple):
    reason: str
    plain: bool
    """Next to nothing else differs, so no model needs to confirm it."""
    words: frozenset[str] = frozenset()
    """The keys that it accounts for."""
    loose: bool = False
    """The two may as well stand side by side, so the model must be sure in both directions."""


def quote(some: Iterable[Word]) -> str:
    text = " ".join(dict.fromkeys(word.text for word in some))
    return f"“{text if len(text) <= 80 else text[:79] + '…'}”"


def versus(ours: list[Word], theirs: list[Word], what: str, plain: bool, loose: bool = False) -> Difference:
    keys = frozenset(word.key for word in ours + theirs)
    return Difference(f"{what}: one says {quote(ours)} and the other {quote(theirs)}.", plain, keys, loose)


def edit(a: Claim, b: Claim) -> tuple[list[Word], list[Word]]:
    """What is left of each without their common beginning and end."""
    ours, theirs = ([w for w in claim.tokens if w.lower not in words.ARTICLES | {"."}] for claim in (a, b))
    for end in (0, -1):
        while (
            ours and theirs and (ours[end].key or ours[end].lower) == (theirs[end].key or theirs[end].lower)
        ):
            del ours[end], theirs[end]
    return ours, theirs
