"""Confidence as of now, worked out by the database from the same formula that Python uses."""

from datetime import datetime
from typing import Any

from django.db.models import Case, ExpressionWrapper, F, FloatField, Func, Value, When
from django.db.models.functions import Cast, Greatest, Least

from accounts.models import Team
from patterns.confidence import Score

# Decay is nil long before this, and PostgreSQL raises an error where a power underflows.
MOST_HALF_LIVES = 100.0


class EpochDays(Func):
    output_field = FloatField()
    template = "(date_part('epoch', %(expressions)s) / 86400)"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="(julianday(%(expressions)s) - 2440587.5)")


def exact_confidence(team: Team, now: datetime) -> ExpressionWrapper:
    elapsed = Value(now.timestamp() / 86_400) - EpochDays("last_confirmed_at")
    bounded = Least(Greatest(elapsed, 0.0), MOST_HALF_LIVES * team.half_life_days)
    days: Any = Case(When(pinned=True, then=0.0), default=bounded)
    counts: list[Any] = [Cast(F(name), FloatField()) for name in ("confirmations", "corrections")]
    formula: Any = Score(counts[0], counts[1], days, team.half_life_days).exact
    return ExpressionWrapper(formula, output_field=FloatField())
