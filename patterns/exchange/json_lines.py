"""A file with one JSON object a line, which is never held in memory whole."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from accounts.errors import Invalid
from patterns.exchange.decoding import NOT_UNICODE
from patterns.exchange.records import Refused

type Line = dict[str, Any]


class JsonLines:
    """Yields each object with its place, or why its line is refused. It can be read again and again."""

    def __init__(self, source: Path | bytes) -> None:
        # A pipe can be read only once.
        self._source = source.read_bytes() if isinstance(source, Path) and not source.is_file() else source
        # Counting also decodes, so a file in another encoding is refused before any of it is used.
        self._count = sum(1 for _ in self._texts())

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[tuple[str, Line] | Refused]:
        for place, text in self._texts():
            try:
                yield place, _object(text)
            except Invalid as refusal:
                yield Refused(place, str(refusal))

    def _texts(self) -> Iterator[tuple[str, str]]:
        with self._source.open("rb") if isinstance(self._source, Path) else io.BytesIO(self._source) as file:
            encoding = json.detect_encoding(file.read(4))
            file.seek(0)
            try:
                for number, line in enumerate(io.TextIOWrapper(file, encoding), 1):
                    # Files joined with `cat` keep their BOMs.
                    if text := line.removeprefix("\ufeff").strip():
                        yield f"line {number}", text
            except UnicodeError:
                raise Invalid(NOT_UNICODE) from None


def _object(text: str) -> Line:
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise Invalid(
            f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at')}). "
            "Each line must hold one whole object."
        ) from None
    except (ValueError, RecursionError):
        raise Invalid("the JSON is nested too deeply, or holds too long a number.") from None
    if not isinstance(value, dict):
        raise Invalid('not a JSON object. Each line must hold one, such as {"content": "…"}.')
    return value
