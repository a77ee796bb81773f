"""Finds and replaces Teamlore's block in a rule file. Every other byte stays."""

import codecs

from markdown_it import MarkdownIt

from accounts.errors import Invalid
from patterns.exchange.rule_text import OWN_BEGIN, OWN_END


class RuleFile:
    def __init__(self, data: bytes) -> None:
        if b"\0" in data:
            raise Invalid("it is not UTF-8 text.")
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self._lines = data.removeprefix(self._bom).splitlines(keepends=True)
        self._text = [line.rstrip(b"\r\n").decode(errors="replace") for line in self._lines]
        self._span = _span(self._text)

    @property
    def block(self) -> list[str]:
        return self._text[self._span] if self._span else []

    def with_block(self, block: list[str]) -> bytes:
        lines, span = self._lines, self._span
        newline = b"\r\n" if lines and lines[span.start if span else 0].endswith(b"\r\n") else b"\n"
        if span:
            last = lines[span.stop - 1]
            before, after = lines[: span.start], [last[len(last.rstrip(b"\r\n")) :], *lines[span.stop :]]
        else:
            gap = 0 if not lines else 2 if not lines[-1].endswith(b"\n") else 1 if lines[-1].strip() else 0
            before, after = [*lines, newline * gap], [newline]
        data = b"".join([self._bom, *before, newline.join(line.encode() for line in block), *after])
        if RuleFile(data).block != block:
            raise Invalid("it ends inside a code fence. Close the fence first.")
        return data


def _span(lines: list[str]) -> slice | None:
    """Markers in a code fence are only quoted."""
    tokens = MarkdownIt("commonmark").disable("inline").parse("\n".join(lines))
    quoted = {at for token in tokens if token.type == "fence" and token.map for at in range(*token.map)}
    markers = [
        (at, line.strip())
        for at, line in enumerate(lines)
        if at not in quoted and line.lstrip().startswith((OWN_BEGIN, OWN_END))
    ]
    match markers:
        case []:
            return None
        case [(start, begin), (stop, end)] if (
            begin.startswith(OWN_BEGIN) and end.startswith(OWN_END) and _is_alone(begin) and _is_alone(end)
        ):
            return slice(start, stop + 1)
    raise Invalid(
        f"its markers are broken (line {', '.join(str(at + 1) for at, _ in markers)}). It needs one "
        f"`{OWN_BEGIN} -->` and then one `{OWN_END} -->`, each on a line of its own."
    )


def _is_alone(marker: str) -> bool:
    return marker.partition("-->")[1:] == ("-->", "")
