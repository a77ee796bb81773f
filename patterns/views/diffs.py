"""Differences between texts, marked up word by word, for the pages and the admin."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from patterns.models import Proposal, Revision
from patterns.screening import reveal
from patterns.services.comparing import Change, changes_between, changes_of

# Matching is quadratic, so longer texts are compared by line, and the longest as a whole.
MOST_PIECES = 1_000
PIECES = (r"\S+|\s+", r"[^\n]*\n|[^\n]+", r"(?s).+")

type Diff = list[tuple[str, SafeString]]


def proposed(proposal: Proposal) -> Diff:
    return _diff(changes_of(proposal))


def between(older: Revision | None, newer: Revision) -> Diff:
    """With no older revision, all of the newer one is an addition."""
    return _diff(changes_between((older.text, older.project) if older else None, (newer.text, newer.project)))


def marked(before: str, after: str) -> SafeString:
    """Both texts in one, with what went and what came."""
    return _html(
        run
        for same, was, now in _runs(before, after)
        for run in ([("span", was)] if same else [("del", was), ("ins", now)])
    )


def marked_side(one: str, other: str, at: int) -> SafeString:
    """The first text or the second, with the words that its counterpart lacks marked."""
    return _html(("span" if same else "mark", sides[at]) for same, *sides in _runs(one, other))


def _diff(changes: Iterable[Change]) -> Diff:
    return [(each.field.replace("_", " "), marked(each.before, each.after)) for each in changes]


def _runs(before: str, after: str) -> Iterator[tuple[bool, str, str]]:
    before, after = reveal(before), reveal(after)
    splits = ((re.findall(piece, before), re.findall(piece, after)) for piece in PIECES)
    old, new = next(split for split in splits if max(map(len, split)) <= MOST_PIECES)
    for change, start, end, new_start, new_end in SequenceMatcher(str.isspace, old, new).get_opcodes():
        yield change == "equal", "".join(old[start:end]), "".join(new[new_start:new_end])


def _html(runs: Iterable[tuple[str, str]]) -> SafeString:
    return format_html_join("", "<{0}>{1}</{0}>", (run for run in runs if run[1]))
