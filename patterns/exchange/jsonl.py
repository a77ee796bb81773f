"""Reads JSON Lines: one pattern a line, as written by hand or as MCP and REST return it."""

import io
import json
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from accounts.errors import Invalid
from patterns.arguments import Moment, TextArguments
from patterns.exchange.decoding import decode
from patterns.exchange.records import Record, Refused

UNTRUSTED = ("disputed", "pending", "set_aside", "rejected", "retired", "withdrawn", "forgotten")
# Keys of a pattern object that tell of its standing in the store that returned it.
DERIVED = {"confidence", "revision", "author", "dispute", "status_reason", "evidence", "notice"}
KEYS_IN_A_MESSAGE = 12


Count = Annotated[int, Field(ge=0, le=1_000_000_000)]


class Line(TextArguments):
    id: str = ""
    scope: str = ""
    project: str = ""
    scope_id: str = ""
    contributor: str = ""
    created_at: Moment | None = None
    last_confirmed_at: Moment | None = None
    confirmations: Count = 0
    corrections: Count = 0
    status: str = ""
    clipped: bool = False


def read(data: bytes) -> Iterator[Record | Refused]:
    # Not `splitlines`, which also breaks at U+2028 and others that a JSON string may hold.
    for number, line in enumerate(io.StringIO(decode(data), newline=None), 1):
        # Files joined with `cat` keep the BOM that each began with.
        if line := line.removeprefix("\ufeff").strip():
            place = f"line {number}"
            try:
                yield _record(place, _object(line))
            except Invalid as refusal:
                yield Refused(place, str(refusal))


def _object(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line, strict=False)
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


def _record(place: str, fields: dict[str, Any]) -> Record:
    if "content" not in fields:
        keys = ", ".join(map(_quoted, list(fields)[:KEYS_IN_A_MESSAGE])) or "no keys"
        raise Invalid(f'the key "content" is missing. This line has {keys}.')
    line = Line.read(fields)
    if line.clipped:
        raise Invalid("this is a search hit whose text was clipped. get_pattern has the whole.")
    is_global = line.scope_id == "global" and not line.project
    return Record(
        place,
        line.text(),
        source_id=line.id.strip(),
        scope=line.scope or ("global" if is_global else ""),
        project=line.project.strip() or line.scope_id.strip(),
        contributor=line.contributor,
        created_at=line.created_at,
        last_confirmed_at=line.last_confirmed_at,
        confirmations=line.confirmations,
        corrections=line.corrections,
        hold=f"it was {line.status.replace('_', ' ')} in its source" if line.status in UNTRUSTED else "",
        ignored=tuple(_quoted(key) for key in fields if key not in Line.model_fields and key not in DERIVED),
    )


def _quoted(key: str) -> str:
    return json.dumps(key[:40])
