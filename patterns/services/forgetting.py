"""Forgetting, restoring and purging."""

from collections.abc import Sequence

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.models import Event, Role
from accounts.services.writing import event, record, writing
from patterns.models import Pattern, Status
from patterns.queries.patterns import get_pattern, trash, visible_or_trash
from patterns.search.index import scrub
from patterns.services.holding import DISCARDED
from patterns.services.moderating import not_withdrawn, set_status
from patterns.services.withdrawing import settle


def forget_pattern(actor: Actor, pattern_id: str) -> Pattern:
    """Take a pattern out of every read. It can be restored until it is purged."""
    with writing(actor, Role.MEMBER, "forget patterns"):
        pattern = not_withdrawn(get_pattern(actor, pattern_id))
        if not actor.is_person(pattern.creator_id):
            actor.require(Role.MODERATOR, "forget someone else's pattern (anyone may correct it)")
        if pattern.status in DISCARDED:
            actor.require(Role.MODERATOR, f"forget a {pattern.status} pattern")
        pattern.deletion_unseen = pattern.relied_on and not actor.can_moderate
        set_status(actor, pattern, Status.FORGOTTEN, pattern.status_reason)
        record(actor, "pattern.forgotten", pattern.uid)
    return pattern


def accept_deletion(actor: Actor, pattern_id: str) -> Pattern:
    """Note that a moderator has seen a vouched-for pattern go, which lets it be purged in time."""
    with writing(actor, Role.MODERATOR, "accept a deletion"):
        pattern = get_pattern(actor, pattern_id, among=trash(actor))
        pattern.deletion_unseen = False
        pattern.save()
        record(actor, "pattern.deletion_accepted", pattern.uid)
    return pattern


def restore_pattern(actor: Actor, pattern_id: str) -> Pattern:
    """Undo the last thing that took a pattern away: forgetting, setting aside, rejecting or retiring."""
    with writing(actor, Role.MEMBER, "restore patterns"):
        pattern = not_withdrawn(get_pattern(actor, pattern_id, among=visible_or_trash(actor)))
        if pattern.status == Status.FORGOTTEN:
            pattern.deletion_unseen = False
            set_status(actor, pattern, pattern.former_status, pattern.status_reason)
            if pattern.revisions.filter(withdrawal__isnull=False).exists():
                settle(actor, pattern)
        elif pattern.status == Status.SET_ASIDE:
            set_status(actor, pattern, Status.PENDING, pattern.status_reason)
        elif pattern.status == Status.REJECTED:
            actor.require(Role.MODERATOR, "restore a rejected pattern")
            set_status(actor, pattern, Status.PENDING, "a moderator reopened it")
        elif pattern.status == Status.RETIRED:
            actor.require(Role.MODERATOR, "restore a retired pattern")
            pattern.replaced_by, pattern.merged = None, False
            set_status(actor, pattern, Status.LIVE)
        else:
            raise Invalid(f"Pattern {pattern.uid} is {pattern.status}; there is nothing to restore.")
        record(actor, "pattern.restored", pattern.uid, status=pattern.status)
    return pattern


def purge_patterns(actor: Actor, pattern_ids: Sequence[str]) -> None:
    """Destroy patterns for good, with every revision, note and index entry."""
    with writing(actor, Role.MODERATOR, "purge patterns"):
        destroy(actor, [get_pattern(actor, each, among=visible_or_trash(actor)) for each in pattern_ids])
    scrub()


def destroy(actor: Actor, patterns: Sequence[Pattern]) -> None:
    """The caller holds the write lock, and calls `scrub` once it has let go."""
    Event.objects.bulk_create(event(actor, "pattern.purged", pattern.uid) for pattern in patterns)
    Pattern.objects.filter(pk__in=[pattern.pk for pattern in patterns]).delete()
