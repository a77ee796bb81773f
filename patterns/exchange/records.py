"""What a reader of any format yields."""

from dataclasses import dataclass
from datetime import datetime

from patterns.text import Text


@dataclass(frozen=True)
class Record:
    place: str
    """Where it stands in its source, such as "line 12"."""
    text: Text
    source_id: str = ""
    scope: str = ""
    project: str = ""
    contributor: str = ""
    created_at: datetime | None = None
    last_confirmed_at: datetime | None = None
    confirmations: int = 0
    corrections: int = 0
    hold: str = ""
    """Why its source did not trust it, if it did not."""
    ignored: tuple[str, ...] = ()
    """The names of its fields that have no place in a pattern."""
    retired: str = ""
    """Why its source no longer served it, if it did not."""
    replaced_by: str = ""
    """The source id of the record that took its place, which may come later."""
    merged: bool = False
    """Whether it was folded into `replaced_by`, rather than superseded by it."""
    vouch: bool = True
    """If false it carries no evidence, and waits with its `hold` unless the importer works alone."""


@dataclass(frozen=True)
class DocumentRecord:
    place: str
    project: str
    name: str
    content: str
    modified_at: datetime | None = None


@dataclass(frozen=True)
class Remark:
    place: str
    reason: str


class Refused(Remark):
    """A record that cannot be imported."""


class Skipped(Remark):
    """Something that is accounted for and deliberately left out."""


type Entry = Record | DocumentRecord | Refused | Skipped
