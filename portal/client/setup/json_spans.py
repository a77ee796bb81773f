"""Reads JSON with comments and trailing commas, and finds where a value stands in the text.

The work is the standard parser's, since Claude Code's file grows to megabytes and is rewritten all the time.
"""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

type Keys = tuple[str | int, ...]

COMMENT = r"//[^\r\n]*|/\*(?s:.*?)\*/"
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_SPACE = re.compile(r"[ \t\r\n]*")
_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_decode = json.JSONDecoder().raw_decode


class Span(NamedTuple):
    member: int
    """Where its key starts. With no key, the same as `start`."""
    start: int
    end: int


@lru_cache(maxsize=2)
def uncommented(text: str) -> str:
    """Spaces take the place of what is left out, so that every position stays."""
    return _blanked(text, left_out=COMMENT, kept=rf"{_STRING}|/\*(?s:.*)")


def is_blank(text: str) -> bool:
    return bool(_SPACE.fullmatch(uncommented(text)))


def load(text: str) -> Any:
    return {} if is_blank(text) else json.loads(_strict(text))


def find(text: str, keys: Keys) -> Span | None:
    bare = uncommented(text)
    start = len(bare) - len(bare.lstrip())
    span = Span(start, start, len(bare.rstrip()))
    for key in keys:
        if not (inner := members(text, span).get(key)):
            return None
        span = inner
    return span


def members(text: str, parent: Span) -> dict[str | int, Span]:
    """By key, or by index. Empty for what is neither an object nor a list."""
    strict, at = _strict(text), parent.start + 1
    found: dict[str | int, Span] = {}
    while strict[parent.start] in "{[" and (member := _next(strict, at)) < parent.end - 1:
        key, at = _decode(strict, member) if strict[parent.start] == "{" else (len(found), member)
        if key in found:
            raise ValueError(f"it has the key {json.dumps(key)} twice")
        _, at = _decode(strict, start := _next(strict, at))
        found[key] = Span(member, start, at)
    return found


@lru_cache(maxsize=2)
def _strict(text: str) -> str:
    return _blanked(uncommented(text), left_out=r",(?=\s*[}\]])", kept=rf"{_STRING}|[{{\[]\s*,")


def _blanked(text: str, *, left_out: str, kept: str) -> str:
    def replace(found: re.Match[str]) -> str:
        return re.sub(r".", " ", found[1]) if found[1] else found[0]

    return re.sub(f"({left_out})|{kept}", replace, text)


def _next(strict: str, at: int) -> int:
    gap = _BETWEEN.match(strict, at)
    return gap.end() if gap else at
