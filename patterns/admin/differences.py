"""A proposal's changes, marked up word by word."""

import re
from difflib import SequenceMatcher

from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from patterns.models import Proposal
from patterns.screening import reveal
from patterns.services.comparing import changes_of

# Matching is quadratic, so longer texts are compared by line, and the longest as a whole.
MOST_PIECES = 1_000
PIECES = (r"\S+|\s+", r"[^\n]*\n|[^\n]+", r"(?s).+")


def differences(proposal: Proposal) -> list[tuple[str, SafeString]]:
    return [(each.field, _marked(reveal(each.before), reveal(each.after))) for each in changes_of(proposal)]


def _marked(before: str, after: str) -> SafeString:
    splits = ((re.findall(piece, before), re.findall(piece, after)) for piece in PIECES)
    old, new = next(split for split in splits if max(map(len, split)) <= MOST_PIECES)
    runs = []
    for change, start, end, new_start, new_end in SequenceMatcher(str.isspace, old, new).get_opcodes():
        was, now = "".join(old[start:end]), "".join(new[new_start:new_end])
        runs += [("span", was)] if change == "equal" else [("del", was), ("ins", now)]
    return format_html_join("", "<{0}>{1}</{0}>", (run for run in runs if run[1]))
