"""Filters for showing what waits for a decision."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from patterns.admin.differences import MOST_PIECES, PIECES, differences
from patterns.models import Pattern
from patterns.screening import reveal

register = template.Library()
register.filter("differences", differences)


@register.simple_tag
def marked_side(sides: Sequence[Pattern], at: int) -> SafeString:
    """One side's content, with the words that the other lacks marked."""
    splits = ([re.findall(piece, reveal(side.revision.content)) for side in sides] for piece in PIECES)
    pieces = next(split for split in splits if max(map(len, split)) <= MOST_PIECES)
    runs = [
        ("span" if change == "equal" else "mark", "".join(pieces[at][spans[2 * at] : spans[2 * at + 1]]))
        for change, *spans in SequenceMatcher(str.isspace, pieces[0], pieces[1]).get_opcodes()
    ]
    return format_html_join("", "<{0}>{1}</{0}>", (run for run in runs if run[1]))


@register.filter
def other_fields(pattern: Pattern) -> list[tuple[str, str]]:
    """All of the text but its content, since whoever approves it must see everything that agents will."""
    fields = pattern.revision.text.as_dict().items()
    return [
        (name, value if isinstance(value, str) else ", ".join(value))
        for name, value in fields
        if value and name != "content" and (name, value) != ("domain", "general")
    ]
