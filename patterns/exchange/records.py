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


@dataclass(frozen=True)
class Remark:
    place: str
    reason: str


class Refused(Remark):
    """A record that cannot be imported."""
