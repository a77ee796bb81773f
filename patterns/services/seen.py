"""The check that a pattern is still as the caller read it."""

import re
from typing import NamedTuple, Self

from accounts.errors import Invalid, Outdated
from patterns.models import Pattern


class Seen(NamedTuple):
    """What is None is not checked."""

    revision: int | None = None
    status: str | None = None
    corrections: int | None = None
    dispute: int | None = None
    """The id of the correction on show, or 0. It tells of a new note by someone who is already counted."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read what `Pattern.seen` wrote into a form."""
        if not text:
            return cls()
        if not (parts := re.fullmatch(r"(\d{1,18})\.([a-z_]{1,12})\.(\d{1,18})\.(\d{1,18})", text)):
            raise Invalid("This decision does not say what was read. Load the page again.")
        return cls(int(parts[1]), parts[2], int(parts[3]), int(parts[4]))

    def require(self, pattern: Pattern) -> None:
        number, dispute = pattern.revision.number, pattern.dispute_id or 0
        if self.revision not in (None, number):
            change = f"was edited after you read it: it is now at revision {number}, not {self.revision}"
        elif self.status not in (None, pattern.state):
            change = f"has become {pattern.state.replace('_', ' ')} meanwhile"
        elif self.corrections not in (None, pattern.corrections) or self.dispute not in (None, dispute):
            change = "has other corrections than when you read it"
        else:
            return
        raise Outdated(f"Pattern {pattern.uid} {change}. Read it again first.")


UNCHECKED = Seen()
