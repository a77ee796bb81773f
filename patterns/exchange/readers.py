"""The formats that can be imported. A reader knows nothing of the database."""

from collections.abc import Callable, Iterable

from accounts.errors import Invalid
from patterns.exchange import jsonl
from patterns.exchange.records import Record, Refused

type Reader = Callable[[bytes], Iterable[Record | Refused]]

READERS: dict[str, Reader] = {"jsonl": jsonl.read}


def reader_for(kind: str) -> Reader:
    if kind not in READERS:
        raise Invalid(f"{kind!r} is not a kind of import. Kinds: {', '.join(READERS)}.")
    return READERS[kind]
