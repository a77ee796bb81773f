"""Edits JSON with comments by cutting and splicing, so that every other character stays."""

import json
import re
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from jsonc_document import Node, Token, TokenKind, parse, tokenize

type Keys = tuple[str | int, ...]

EMPTY = "{}\n"
END = -1
"""As an index, the place after a list's last item."""
_UNSPOKEN = (TokenKind.WHITESPACE, TokenKind.COMMENT)


class _Parsed(NamedTuple):
    root: Node
    syntax: list[Token]
    line_comments: list[Token]


@lru_cache(maxsize=2)
def _parsed(text: str) -> _Parsed:
    tokens = list(tokenize(source=text))
    syntax = [token for token in tokens if token.kind not in _UNSPOKEN]
    # Editors allow a trailing comma and the parser does not. A space in its place keeps every position.
    strict = list(text)
    for (before, comma), (_, after) in pairwise(pairwise(syntax)):
        if comma.text == "," and after.text in ("}", "]") and before.text not in ("{", "["):
            strict[comma.start] = " "
    comments = [token for token in tokens if token.kind is TokenKind.COMMENT and token.text.startswith("//")]
    return _Parsed(parse(source="".join(strict)).root, syntax, comments)


def is_blank(text: str) -> bool:
    return all(token.kind in _UNSPOKEN for token in tokenize(source=text))


def load(text: str) -> Any:
    return {} if is_blank(text) else _parsed(text).root.value


def source(text: str, keys: Keys) -> str | None:
    node = _find(text, keys)
    return text[node.start : node.end] if node else None


def respell(text: str, keys: Keys, spelling: str) -> str:
    node = _node(text, keys)
    return text[: node.start] + spelling + text[node.end :]


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value whose parent exists."""
    if node := _find(text, keys):
        if node.value == value:
            return text
        return respell(text, keys, _spelt(text, value, _margin(text, node.start)))
    parent = _node(text, keys[:-1])
    label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
    inside = text[parent.start + 1 : parent.end - 1]
    end = parent.start + 1 + len(inside.rstrip())
    if inside.strip() and "\n" not in inside:
        member = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        outer = _margin(text, parent.start)
        first = (parent.keys or parent.children or (parent,))[0].start
        margin = _margin(text, first) if "\n" in text[parent.start : first] else outer + _indent(text)
        member = f"\n{margin}{label}{_spelt(text, value, margin)}" + ("" if "\n" in inside else f"\n{outer}")
    if not parent.children:
        return text[:end] + member + text[end:]
    last = parent.children[-1]
    if _comma_after(text, last):
        return f"{text[:end]}{member},{text[end:]}"
    return f"{text[: last.end]},{text[last.end : end]}{member}{text[end:]}"


def remove(text: str, keys: Keys) -> str:
    """The reverse of a `put` that added the value."""
    parent, node = _node(text, keys[:-1]), _node(text, keys)
    index = [child.start for child in parent.children].index(node.start)
    start = (parent.keys or parent.children)[index].start
    lead = len(text[:start].rstrip())
    after_comment = any(each.start < lead <= each.end for each in _parsed(text).line_comments)
    # The newline that ends a comment must stay if more follows on this line.
    if not after_comment or re.match(r",?[ \t]*\r?\n", text[node.end :]):
        start = lead
    cuts = [(start, node.end)]
    if comma := _comma_after(text, node) or (index and _comma_after(text, parent.children[index - 1])):
        cuts.append((comma.start, comma.end))
    for begin, end in sorted(cuts, reverse=True):
        text = text[:begin] + text[end:]
    return text


def _find(text: str, keys: Keys) -> Node | None:
    node = _parsed(text).root
    for key in keys:
        names = [name.value for name in node.keys] or list(range(len(node.children)))
        if key not in names:
            return None
        node = node.children[names.index(key)]
    return node


def _node(text: str, keys: Keys) -> Node:
    if node := _find(text, keys):
        return node
    raise KeyError(keys)


def _comma_after(text: str, node: Node) -> Token | None:
    following = next(token for token in _parsed(text).syntax if token.start >= node.end)
    return following if following.text == "," else None


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent(text: str) -> str:
    keys = _parsed(text).root.keys
    return (_margin(text, keys[0].start) if keys else "") or "  "


def _spelt(text: str, value: Any, margin: str) -> str:
    return json.dumps(value, indent=_indent(text), ensure_ascii=False).replace("\n", f"\n{margin}")
