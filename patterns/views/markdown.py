"""People's Markdown as HTML that runs nothing and loads nothing."""

from collections.abc import Sequence
from html import escape
from typing import Any

import nh3
import pygments
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name

from patterns.screening import reveal

EXCERPT = 240
# Some lexers take quadratic time on odd input.
LONGEST_HIGHLIGHTED = 5_000
LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases} - {"raw"}
TAGS = {
    *("p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "span", "blockquote", "ul", "ol", "li"),
    *("h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
}


def to_html(text: str) -> str:
    html = nh3.clean(
        _parser.render(reveal(text)),
        tags=TAGS,
        attributes={"a": {"href"}, "span": {"class"}, "ol": {"start"}},
        set_tag_attribute_values={"pre": {"tabindex": "0"}, "p": {"dir": "auto"}},
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer nofollow",
    )
    # Again, since a link's text is percent-decoded on the way.
    return reveal(html)


def opening_words(text: str) -> str:
    """The start as plain text, for a row in a list."""
    parts = []
    for block in _parser.parse(reveal(text[:EXCERPT])):
        parts += [" " if piece.tag == "br" else piece.content for piece in block.children or [block]]
        parts.append(" ")
    return reveal(" ".join("".join(parts).split()))


def _highlight(code: str, language: str, _options: str) -> str:
    if language.lower() not in LANGUAGES or len(code) > LONGEST_HIGHLIGHTED:
        return ""
    return pygments.highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True, classprefix="t-"))


def _image(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    """A link in its place: loading an image would tell its host who read the pattern."""
    address = str(tokens[at].attrs["src"])
    return f'<a href="{escape(address)}">Image: {escape(tokens[at].content or address)}</a>'


def _heading(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    """Two levels down, below the page's own headings."""
    token = tokens[at]
    return f"<{'/' if token.nesting < 0 else ''}h{min(int(token.tag[1]) + 2, 6)}>"


_parser = MarkdownIt("js-default", {"breaks": True, "highlight": _highlight})
# A link definition renders as nothing, so agents would read text that reviewers do not see.
_parser.disable(["reference", "entity"])
_parser.add_render_rule("image", _image)
_parser.add_render_rule("heading_open", _heading)
_parser.add_render_rule("heading_close", _heading)
