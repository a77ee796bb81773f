"""Decides whether two patterns contradict or duplicate each other. Pure."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from patterns.conflicts.nli import Nli

VERSION = "0"
NEIGHBOURS = 5
LEAST_SIMILARITY = 0.45
NEGATIONS = {"not", "never", "no"}


class Verdict(NamedTuple):
    kind: Literal["contradiction", "duplicate"]
    tier: Literal["likely", "possible"]
    reason: str


def judge(a: str, b: str, similarity: float | None, nli: Callable[[], Nli | None]) -> Verdict | None:
    a, b = sorted((a, b))
    one, other = (set(re.findall(r"\w+", text.lower())) - {"always", "do"} for text in (a, b))
    if one == other:
        return Verdict("duplicate", "likely", "Both use the same words.")
    if one ^ other <= NEGATIONS:
        return Verdict("contradiction", "likely", "One denies what the other says.")
    if one - other and other - one and all(map(str.isdigit, one ^ other)):
        return Verdict("contradiction", "likely", f"The values differ: {' and '.join(sorted(one ^ other))}.")
    if similarity is not None and similarity >= 0.75 and (model := nli()):
        if model(a[:300], b[:300]).contradiction >= 0.9 and model(b[:300], a[:300]).contradiction >= 0.9:
            return Verdict("contradiction", "possible", "They seem to say opposite things.")
    return None
