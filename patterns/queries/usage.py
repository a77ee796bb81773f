"""Who received what, and which of it no longer holds."""

from django.db.models import F, Q, QuerySet

from accounts.actors import Actor
from accounts.models import Role
from patterns.models import Pattern, Serving, Status
from patterns.queries.patterns import HELD

REWRITTEN = (
    Q(pattern__status__in=[Status.LIVE, Status.RETIRED])
    & ~Q(pattern__current__digest=F("revision__digest"))
    & (~Q(pattern__current__basis=F("revision__basis")) | Q(revision__withdrawal__isnull=False))
)
RETIRED_AS_WRONG = Q(pattern__status=Status.RETIRED) & (
    Q(pattern__merged=False)
    | Q(pattern__replaced_by__current__clock_started_at__gt=F("pattern__status_changed_at"))
    | Q(pattern__replaced_by__status=Status.RETIRED, pattern__replaced_by__merged=False)
)
# Only what is live is served, so it takes a withdrawal to make it held.
TAKEN_AWAY = Q(pattern__status__in=[Status.WITHDRAWN, *HELD])


def recipients(actor: Actor, pattern: Pattern) -> QuerySet[Serving]:
    actor.require(Role.MODERATOR, "see who received a pattern")
    return pattern.servings.select_related("user", "token", "revision")


def outdated_servings(actor: Actor) -> QuerySet[Serving]:
    """What the actor's agents received that has since been replaced, retired as wrong or withdrawn.

    It follows from the patterns as they stand, so that undoing a change also undoes its notices.
    """
    mine = Serving.objects.filter(user=actor.user, pattern__team=actor.team)
    return mine.filter(REWRITTEN | RETIRED_AS_WRONG | TAKEN_AWAY)
