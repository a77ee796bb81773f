"""How widely patterns have been served of late."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import batched

from django.db.models import Count, QuerySet

from patterns.models import Serving

RECENT = timedelta(days=30)
# An agent names its own session, so one that loops could make up any number of them.
MOST_SESSIONS_A_PERSON = 20
IDS_A_QUERY = 30_000


def recent_servings(now: datetime) -> QuerySet[Serving]:
    return Serving.objects.filter(last_at__gte=now - RECENT).order_by()


def sessions_served(ids: Iterable[int], now: datetime) -> Counter[int]:
    """How many agent sessions received each pattern, by row ids that came from an actor's own querysets."""
    served: Counter[int] = Counter()
    for some in batched(ids, IDS_A_QUERY):
        rows = recent_servings(now).filter(pattern__in=some).values_list("pattern", "user")
        for pattern, _, sessions in rows.annotate(Count("session", distinct=True)):
            served[pattern] += min(sessions, MOST_SESSIONS_A_PERSON)
    return served
