"""Weighs two claims against each other. Pure.

The inference model calls most pairs of related advice contradictions, so it only confirms: a likely
contradiction needs a difference that can be named, and no sign that both sides can hold.
"""

import textwrap
from collections.abc import Callable
from typing import Literal, NamedTuple

from patterns.conflicts import guards, vocabulary
from patterns.conflicts.claims import Claim, overlap
from patterns.conflicts.differences import difference
from patterns.conflicts.edits import Difference
from patterns.conflicts.nli import Nli
from patterns.search.languages import english_part

# Cosines.
RELATED, NEAR, CLOSE, VERY_CLOSE = 0.5, 0.6, 0.7, 0.8
# The model's chances.
SLIGHT, EVEN, SURE = 0.1, 0.5, 0.8
# Shares of words in common.
SOME, HALF, MOST, NEARLY_ALL = 0.3, 0.5, 0.6, 0.8


class Verdict(NamedTuple):
    kind: Literal["contradiction", "duplicate"]
    tier: Literal["likely", "possible"]
    reason: str


class Models(NamedTuple):
    similarity: float
    nli: Callable[[], Nli | None]

    def reader(self, least_similarity: float) -> Nli | None:
        return self.nli() if self.similarity >= least_similarity else None


SAME = Verdict("duplicate", "likely", "Both say the same in nearly the same words.")


def contradiction(a: Claim, b: Claim, models: Models, *, whole: bool) -> Verdict | None:
    """`whole` is false for sentences out of longer texts, which must be more alike."""
    found = difference(a, b)
    explained = found.words if found else frozenset()
    doubt = (
        guards.exception(a, b) or guards.other_scope(a, b, explained) or guards.other_subject(a, b, explained)
    )
    if found and doubt:
        if found.plain or (whole and _opposed(a, b, models)):
            return Verdict("contradiction", "possible", f"{found.reason[:-1]}, though {doubt}.")
    elif found:
        return _confirm(a, b, found, models, whole)
    elif whole and not doubt and _opposed(a, b, models):
        ours, theirs = (textwrap.shorten(claim.text.rstrip("."), 100, placeholder="…") for claim in (a, b))
        reason = f"They seem to disagree: one says “{ours}” and the other “{theirs}”."
        return Verdict("contradiction", "possible", reason)
    return None


def _confirm(a: Claim, b: Claim, found: Difference, models: Models, whole: bool) -> Verdict | None:
    if found.plain:
        return Verdict("contradiction", "likely", found.reason)
    shared = overlap(a.affirmed | a.denied, b.affirmed | b.denied)
    if not (
        (shared >= SOME or models.similarity >= CLOSE) if whole else (shared >= HALF and not found.loose)
    ):
        return None
    if (model := models.reader(RELATED)) is None:
        return Verdict("contradiction", "possible", found.reason) if shared >= MOST else None
    if (forward := model(a.text, b.text).contradiction) < SLIGHT:
        return None
    least, most = sorted((forward, model(b.text, a.text).contradiction))
    if most < SURE:
        return None
    likely = least >= (EVEN if found.loose else SLIGHT) and (whole or shared >= NEARLY_ALL)
    return Verdict("contradiction", "likely" if likely else "possible", found.reason)


def _opposed(a: Claim, b: Claim, models: Models) -> bool:
    model = models.reader(CLOSE)
    return bool(model and all(model(x.text, y.text).contradiction >= SURE for x, y in ((a, b), (b, a))))


def same(a: Claim, b: Claim) -> bool:
    """The same words and signs in the same order, but for idle ones."""
    ours, theirs = (
        [
            w.key or w.lower.replace("never", "not")
            for w in c.tokens
            if w.key or w.lower not in vocabulary.IDLE
        ]
        for c in (a, b)
    )
    return bool(ours) and ours == theirs


def duplicate(a: Claim, b: Claim, models: Models, *, mutual: bool) -> Verdict | None:
    """With `mutual`, each must follow from the other."""
    if same(a, b):
        return SAME
    found = difference(a, b)
    # The same sentence around another value restates nothing, whatever the model thinks.
    if found and found.words and a.keys ^ b.keys <= found.words:
        return None
    doubt = found or guards.exception(a, b) or guards.other_scope(a, b)
    if (model := models.reader(NEAR)) is None:
        if doubt or not _extends(a, b):
            return None
        return Verdict("duplicate", "possible", "One has all the words of the other's advice.")
    forward = model(a.text, b.text)
    if forward.contradiction >= EVEN or (mutual and forward.entailment < EVEN):
        return None
    backward = model(b.text, a.text)
    follows = (min if mutual else max)(forward.entailment, backward.entailment)
    if backward.contradiction >= EVEN or follows < EVEN:
        return None
    likely = follows >= SURE and models.similarity >= CLOSE and not doubt
    return Verdict("duplicate", "likely" if likely else "possible", "One seems to restate the other.")


def _extends(a: Claim, b: Claim) -> bool:
    # In another language, the one word that is added may be its "not".
    if (
        a.denied != b.denied
        or overlap(a.keys, b.keys) < NEARLY_ALL
        or not english_part(a.text + " " + b.text)
    ):
        return False
    shorter, longer = sorted(([word.key for word in claim.core] for claim in (a, b)), key=len)
    remaining = iter(longer)
    return all(key in remaining for key in shorter)
