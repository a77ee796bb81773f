"""Cuts a document into the passages that search returns. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST = 1_000
# A passage this long ends at the next blank line.
AMPLE = 400
# Headings with next to nothing under them share a passage.
SHORTEST = 30
# After this many passages a heading ends only an ample one, since each costs a row and a vector.
MANY = 200
LONGEST_HEADING = 120
HEADING = re.compile(r"\ufeff?#{1,6}[ \t]+(.*)")
PIECE = re.compile(rf".{{1,{LONGEST}}}\Z|.{{{AMPLE},{LONGEST - 1}}}\s|.{{{LONGEST}}}", re.DOTALL)


class Cut(NamedTuple):
    line: int
    heading: str
    text: str


def cut(content: str) -> Iterator[Cut]:
    start, heading, text, fenced, count = 1, "", "", False, 0
    for number, line in enumerate(content.split("\n"), 1):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        title = None if fenced else HEADING.match(line)
        least = SHORTEST if title and count < MANY else AMPLE
        ends = len(text) >= least and bool(title or not (fenced or line.strip()))
        for piece in PIECE.findall(line + "\n"):
            if text and (ends or len(text) + len(piece) > LONGEST):
                yield Cut(start, heading, text.rstrip())
                text, ends, count = "", False, count + 1
            if title:
                heading = title[1].strip()[:LONGEST_HEADING]
            if not text:
                start = number
            if text or piece.strip():
                text += piece
    if text:
        yield Cut(start, heading, text.rstrip())
