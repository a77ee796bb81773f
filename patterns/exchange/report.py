"""What became of each record of an import."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Self

from patterns.exchange.records import Refused, Remark, Skipped


@dataclass
class Report:
    """Each record is in exactly one of the first five."""

    imported: int = 0
    already_there: int = 0
    held: list[Remark] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    documents: int = 0
    """How many of the imported are documents."""
    retired: int = 0
    """How many of the imported came in as retired."""
    restored: bool = False
    """Whether a whole team came back from its export."""
    redacted: int = 0
    secrets: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.imported + self.already_there + len(self.held) + len(self.refused) + len(self.skipped)

    def add(self, other: Self) -> None:
        for name in {each.name for each in fields(self)} - {"restored"}:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def leave_out(self, remark: Refused | Skipped) -> None:
        if isinstance(remark, Refused):
            self.refused.append(remark)
        else:
            self.skipped.append(remark)
