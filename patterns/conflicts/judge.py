"""Decides whether two patterns contradict or duplicate each other. Pure."""

from collections.abc import Callable

from patterns.conflicts import comparing, guards, passages
from patterns.conflicts.claims import Claim, overlap, read
from patterns.conflicts.comparing import MOST, SOME, VERY_CLOSE, Models, Verdict
from patterns.conflicts.differences import difference
from patterns.conflicts.nli import Nli
from patterns.search.languages import english_part

__all__ = ["LEAST_SIMILARITY", "NEIGHBOURS", "VERSION", "Verdict", "judge"]

# Change it with the rules, and every pattern is scanned again.
VERSION = "1"
NEIGHBOURS = 5
LEAST_SIMILARITY = comparing.RELATED
LANGUAGE_SAMPLE = 2_000


def judge(a: str, b: str, similarity: float | None, nli: Callable[[], Nli | None]) -> Verdict | None:
    """`similarity` is the texts' cosine, if known. `nli` is called only when its answer can matter."""
    a, b = sorted((a, b))
    ours, theirs = passages.unshared(a, b)
    if not ours or not theirs:
        return _contained(a, b)
    english = all(english_part(text[:LANGUAGE_SAMPLE]) for text in (a, b))
    models = Models(similarity if english and similarity else 0.0, nli)
    several = min(len(passages.sentences(text)) for text in (a, b)) > 1
    if passages.is_short(a, b):
        pair = read(" ".join(ours)), read(" ".join(theirs))
        if comparing.same(*pair):
            return comparing.SAME
        verdict = comparing.contradiction(*pair, models, whole=True)
        if len(ours) == len(theirs) == 1 or (verdict and verdict.tier == "likely"):
            return verdict or comparing.duplicate(*pair, models, mutual=several)
        by_sentence = _disagreement(a, b, passages.closest(ours, theirs), models)
        return _strongest([verdict, by_sentence]) or comparing.duplicate(*pair, models, mutual=several)
    pairs = passages.closest(ours, theirs)
    if len(ours) == len(theirs) == len(pairs) and all(comparing.same(*pair) for pair in pairs):
        return comparing.SAME
    return _disagreement(a, b, pairs, models) or _same_opening(a, b, models)


def _contained(a: str, b: str) -> Verdict | None:
    shorter, longer = sorted(sum(map(len, passages.sentences(text))) for text in (a, b))
    if passages.sentences(a) == passages.sentences(b):
        return Verdict("duplicate", "likely", "Both have the same sentences.")
    if shorter == longer and passages.has_steps(a) and passages.has_steps(b):
        return Verdict("contradiction", "possible", "They list the same steps in a different order.")
    if shorter == longer:
        return Verdict("duplicate", "possible", "Both have the same sentences, in a different order.")
    if shorter >= SOME * longer:
        return Verdict("duplicate", "possible", "One has every sentence of the other, and adds to it.")
    return None


def _openings(a: str, b: str) -> tuple[Claim, Claim]:
    return read(passages.sentences(a)[0]), read(passages.sentences(b)[0])


def _apart(a: Claim, b: Claim) -> bool:
    return bool(guards.other_scope(a, b) or guards.other_subject(a, b, frozenset()))


def _disagreement(a: str, b: str, pairs: list[tuple[Claim, Claim]], models: Models) -> Verdict | None:
    """A text opens with its subject, so later sentences count in full only under the same opening."""
    openings = _openings(a, b)
    alike = overlap(openings[0].keys, openings[1].keys)
    lone = min(len(passages.sentences(text)) for text in (a, b)) == 1
    verdicts = []
    if alike >= SOME and openings[0] != openings[1]:
        verdicts.append(comparing.contradiction(*openings, models, whole=False))
    for pair in pairs:
        if pair == openings or overlap(pair[0].keys, pair[1].keys) < MOST:
            continue
        if lone or alike == 1:
            verdicts.append(comparing.contradiction(*pair, models, whole=False))
        elif not _apart(*openings) and (found := difference(*pair)) and not found.loose:
            verdict = (
                comparing.contradiction(*pair, models, whole=False) if found.plain or alike >= MOST else None
            )
            verdicts.append(verdict and verdict._replace(tier="possible"))
    return _strongest(verdicts)


def _same_opening(a: str, b: str, models: Models) -> Verdict | None:
    ours, theirs = _openings(a, b)
    if models.similarity < VERY_CLOSE or overlap(ours.keys, theirs.keys) < MOST or _apart(ours, theirs):
        return None
    if comparing.duplicate(ours, theirs, models, mutual=True):
        return Verdict("duplicate", "possible", "Both open with the same advice.")
    return None


def _strongest(verdicts: list[Verdict | None]) -> Verdict | None:
    return min(filter(None, verdicts), key=lambda verdict: verdict.tier != "likely", default=None)
