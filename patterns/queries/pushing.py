"""What may reach an agent that did not ask for it."""

from django.db.models import Q, QuerySet

from accounts.actors import Actor
from patterns.models import Pattern
from patterns.queries.filters import Filters, filtered


def pushable(actor: Actor, project: str, *, own: bool = False) -> QuerySet[Pattern]:
    """The project's and the global patterns that are pinned, or vouched for and undisputed.

    `own` adds the reader's own undisputed revisions. With no project, only global patterns are pushed.
    """
    trusted = Q(vouched=True)
    if own and actor.user:
        trusted |= Q(current__user=actor.user)
    reach = Filters(project) if project.strip() else Filters(scope="global")
    return filtered(actor, reach).filter(Q(pinned=True) | (trusted & Q(dispute=None)))
