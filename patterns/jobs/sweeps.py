"""What a job is."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from datetime import datetime, timedelta

from accounts.actors import Actor

NIGHTLY = timedelta(days=1)
NIGHT_HOUR = 3
RETRY = timedelta(minutes=5)


@dataclass(frozen=True)
class Sweep:
    name: str
    every: timedelta
    each_team: Callable[[Actor], int | Generator[int]] | None = None
    """Returns how many rows it dealt with, or yields that after each committed step."""
    first: Callable[[], object] = lambda: None
    """What precedes the teams, or concerns none of them."""
    note: Callable[[], str] = lambda: ""
    """What people should know after a run, though it is no failure."""
    size: Callable[[Actor], int] | None = None
    """How much there is to do, for a progress line."""
    lane: str = "light"

    def next_due(self, started: datetime, *, failed: bool) -> datetime:
        if failed:
            return started + min(self.every, RETRY)
        if self.every != NIGHTLY:
            return started + self.every
        night = started.replace(hour=NIGHT_HOUR, minute=0, second=0, microsecond=0)
        return night if night > started else night + NIGHTLY
