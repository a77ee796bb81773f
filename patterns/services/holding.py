"""When new text must wait for a moderator."""

from django.db.models import Q

from accounts.actors import Actor
from patterns.models import Project, Revision, Status
from patterns.queries.patterns import patterns_that_said
from patterns.text import Text

DISCARDED = (Status.RETIRED, Status.REJECTED)
UNAPPROVED = "a withdrawal left it with a text that needs approval and has none"


def reason_to_hold(actor: Actor, text: Text, project: Project | None, suspicion: str) -> str:
    """Why this text cannot go live unreviewed, or "" if it can."""
    if suspicion:
        # Moderators too: what they paste or import may hold more than they saw.
        return suspicion
    if actor.can_moderate:
        return ""
    if _repeats_discarded_text(actor, text, project):
        return "it repeats text that was retired, withdrawn, or forgotten while disputed"
    return "the team requires approval" if actor.team.requires_approval else ""


def _repeats_discarded_text(actor: Actor, text: Text, project: Project | None) -> bool:
    if not patterns_that_said(text.digest):
        return False
    same = Revision.objects.filter(digest=text.digest).filter(
        Q(current_of__status__in=DISCARDED)
        | Q(current_of__former_status__in=DISCARDED)
        | Q(current_of__status=Status.FORGOTTEN, current_of__dispute__isnull=False)
        | Q(withdrawal__isnull=False)
    )
    return any(
        team == actor.team.pk and (project is None or other in (None, project.pk))
        for team, other in same.values_list("pattern__team", "project")
    )
