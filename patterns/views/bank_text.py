"""A document's text on its way into and out of a page."""

import re
from collections import Counter, defaultdict, deque

from django.utils.safestring import SafeString
from django.utils.text import normalize_newlines

from patterns.views.diffs import Matcher, marked

BOM = "\ufeff"
LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n)")
CONTEXT = 2

type Hunks = list[tuple[str, SafeString]]


def as_saved(typed: str, original: str) -> str:
    """A browser sends every line break as CRLF. Old lines get theirs back, and new ones the commonest."""
    endings: dict[str, deque[str]] = defaultdict(deque)
    counts: Counter[str] = Counter()
    # The last line has no ending, and the expression would scan it again from each of its characters.
    ended = original[: max(original.rfind("\n"), original.rfind("\r")) + 1]
    for line, ending in LINE.findall(ended.removeprefix(BOM)):
        endings[line].append(ending)
        counts[ending] += 1
    usual = max(counts, key=counts.__getitem__, default="\n")
    *lines, last = normalize_newlines(typed).split("\n")
    text = "".join(line + (endings[line].popleft() if endings[line] else usual) for line in lines) + last
    return BOM * original.startswith(BOM) + text


def hunks(before: str, after: str) -> Hunks:
    """The changed passages, each with its place."""
    if before == after:
        return []
    old, new = (normalize_newlines(each).splitlines(keepends=True) for each in (before, after))
    if old == new:
        return [("Text", marked("", "Only the line endings changed."))]
    found = []
    for group in Matcher(old, new).get_grouped_opcodes(CONTEXT):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = group[0], group[-1]
        was, now = "".join(old[start:end]), "".join(new[new_start:new_end])
        found.append((f"Line {new_start + 1}", marked(was, now)))
    return found
