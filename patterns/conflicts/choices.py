"""Finds two claims that choose different things for one purpose. Pure."""

from itertools import product

from patterns.conflicts import vocabulary as words
from patterns.conflicts.claims import Claim, Word
from patterns.conflicts.edits import Difference, edit, versus


def choice(a: Claim, b: Claim) -> Difference | None:
    """Another tool, format or setting in the same place."""
    ours, theirs = ([word for word in side if word.key] for side in edit(a, b))
    if (
        0 < len(ours) <= 2
        and 0 < len(theirs) <= 2
        and len(a.keys & b.keys) > (ours[0].after in ("is", "are"))
    ):
        chosen = all(side[0].after in words.CHOOSERS for side in (ours, theirs))
        chosen &= ours[0].after not in words.USES or any(word.named for word in ours + theirs)
        if chosen and not any(word.denied or word.aside for word in ours + theirs) and a.own(b) and b.own(a):
            plain = len(a.keys & b.keys) >= 2 and all(word.named or word.quantity for word in ours + theirs)
            return versus(ours, theirs, "They make different choices", plain, loose=True)
    ours, theirs = (_chosen(one, other) for one, other in ((a, b), (b, a)))
    if ours and theirs:
        pair = ours[0], theirs[0]
        # Tools whose names are in lower case give themselves away by what leads to them.
        named = any(word.named for word in pair) or all(word.after in words.MEANS for word in pair)
        if named and min(len(a.own(b)), len(b.own(a))) <= 3:
            return versus(ours[:1], theirs[:1], "They make different choices", plain=False, loose=True)
    for one, other in product(a.own(b), b.own(a)):
        chosen = {one.after, other.after} <= words.CHOOSERS and not (one.denied or other.denied)
        if chosen and {one.lower, other.lower} in words.OPPOSITES:
            return versus([one], [other], "They say opposite things", plain=False, loose=True)
    return None


def _chosen(claim: Claim, other: Claim) -> list[Word]:
    candidates = [word for word in claim.own(other) if not word.denied and not word.quantity]
    # "Glide is our image loader" names its choice first.
    subjects = {one for one, verb in zip(claim.tokens, claim.tokens[1:], strict=False) if verb.lower == "is"}
    chosen = [
        word
        for word in candidates
        if word.after in (words.CHOOSERS if word.named else words.MEANS)
        or (word in subjects and not word.after)
    ]
    return sorted(chosen, key=lambda word: not word.named)
