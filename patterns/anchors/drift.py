"""How far a related file has moved on. Pure."""

from collections import Counter
from typing import NamedTuple

MOST_PERCENT_UNMARKED = 50


class Drift(NamedTuple):
    file: str
    """One of the pattern's related files, as it is written there."""
    percent: int | None
    """The share of its lines that changed; None if it is gone."""

    def __str__(self) -> str:
        if self.percent is None:
            return f"{self.file} is gone since the last confirmation."
        return f"{self.percent}% of the lines of {self.file} changed since the last confirmation."


def lines_of(content: bytes) -> Counter[bytes]:
    """Order, indentation, line endings and blank lines are no part of what a file says."""
    return Counter(filter(None, map(bytes.strip, content.splitlines())))


def drift_of(file: str, changed: int, lines: int) -> Drift | None:
    # Rounded up, so that anything over half reads as over half.
    percent = -(-100 * changed // lines) if lines else 0
    return Drift(file, percent) if percent > MOST_PERCENT_UNMARKED else None
