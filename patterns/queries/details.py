"""Lists load patterns without their details, which can be long."""

from collections.abc import Sequence

from patterns.models import Pattern, Revision


def have_details(patterns: Sequence[Pattern]) -> set[int]:
    """The row ids of those that have any."""
    revisions = Revision.objects.filter(pk__in=[each.revision.pk for each in patterns])
    return set(revisions.exclude(details="").order_by().values_list("pattern", flat=True))
