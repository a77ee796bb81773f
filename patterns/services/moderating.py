"""A moderator's decisions on a pattern."""

from datetime import date, timedelta

from django.utils import timezone

from accounts.actors import Actor
from accounts.errors import Invalid, Outdated
from accounts.models import Role
from accounts.services.writing import record, writing
from patterns import limits
from patterns.models import Pattern, Status, Vote
from patterns.models.patterns import CAPTURED
from patterns.queries.patterns import HELD, get_pattern
from patterns.services.retracting import advice_changed
from patterns.services.revising import changeable
from patterns.services.scoring import rescore
from patterns.services.voting import cast
from patterns.text import Inspection

PIN_REVIEW = timedelta(days=180)


def approve_pattern(actor: Actor, pattern_id: str, *, revision: int | None = None) -> Pattern:
    """Vouch for the current text: it goes live, its clock restarts, and its disputes are settled."""
    with writing(actor, Role.MODERATOR, "approve patterns"):
        pattern = not_withdrawn(get_pattern(actor, pattern_id))
        if pattern.status == Status.RETIRED:
            raise Invalid(f"Pattern {pattern.uid} is retired. Restore it first.")
        if revision not in (None, pattern.revision.number):
            raise Outdated("This pattern was edited after you opened it. Read it again before approving.")
        if pattern.status != Status.LIVE:
            set_status(actor, pattern, Status.LIVE)
        cast(actor, pattern, Vote.Kind.APPROVE)
        record(actor, "pattern.approved", pattern.uid, revision=pattern.revision.number)
    return pattern


def release_capture(actor: Actor, pattern_id: str) -> Pattern:
    """Let an automatic capture go live, unreviewed. Its author may, in person, and so may a moderator."""
    with writing(actor, Role.MEMBER, "release captures"):
        pattern = get_pattern(actor, pattern_id)
        if pattern.status != Status.PENDING or pattern.status_reason != CAPTURED:
            raise Invalid(f"Pattern {pattern.uid} is not a capture that only waits for its release.")
        if not actor.on_page:
            actor.require(Role.MODERATOR, "release a capture other than on its page")
        set_status(actor, pattern, Status.LIVE)
        record(actor, "pattern.released", pattern.uid)
    return pattern


def reject_pattern(actor: Actor, pattern_id: str, *, reason: str = "") -> Pattern:
    """Turn a pattern down. One that was live is retired, so that its id still explains itself."""
    with writing(actor, Role.MODERATOR, "reject patterns"):
        pattern = not_withdrawn(get_pattern(actor, pattern_id))
        if pattern.status in (Status.LIVE, Status.RETIRED):
            return retire_pattern(actor, pattern_id, reason=reason)
        set_status(actor, pattern, Status.REJECTED, Inspection().label("reason", reason, limits.NOTE))
        record(actor, "pattern.rejected", pattern.uid)
    return pattern


def retire_pattern(
    actor: Actor, pattern_id: str, *, reason: str = "", replaced_by: str = "", merged: bool = False
) -> Pattern:
    """Take a pattern out of search. Unless it was only `merged`, those who received it are told."""
    with writing(actor, Role.MODERATOR, "retire patterns"):
        pattern = _live(get_pattern(actor, pattern_id))
        if replaced_by:
            pattern.replaced_by = _live(get_pattern(actor, replaced_by))
            if pattern.replaced_by == pattern:
                raise Invalid("A pattern cannot replace itself.")
        pattern.pinned, pattern.review_on, pattern.merged = False, None, merged
        set_status(actor, pattern, Status.RETIRED, Inspection().label("reason", reason, limits.NOTE))
        advice_changed(actor.team)
        successor = {"replaced_by": str(pattern.replaced_by.uid)} if pattern.replaced_by else {}
        record(actor, "pattern.retired", pattern.uid, **successor)
    return pattern


def pin_pattern(
    actor: Actor, pattern_id: str, *, review_on: date | None = None, revision: int | None = None
) -> Pattern:
    """Approve a pattern and stop its decay. It comes up for review on the date, by default in 180 days."""
    with writing(actor, Role.MODERATOR, "pin patterns"):
        pattern = _live(changeable(actor, pattern_id, revision))
        today = timezone.now().date()
        if review_on and review_on <= today:
            raise Invalid("The review date must be in the future.")
        pattern.pinned, pattern.review_on = True, review_on or today + PIN_REVIEW
        cast(actor, pattern, Vote.Kind.APPROVE)
        record(actor, "pattern.pinned", pattern.uid, review_on=str(pattern.review_on))
    return pattern


def unpin_pattern(actor: Actor, pattern_id: str) -> Pattern:
    with writing(actor, Role.MODERATOR, "unpin patterns"):
        pattern = changeable(actor, pattern_id, None)
        pattern.pinned, pattern.review_on = False, None
        rescore(pattern)
        record(actor, "pattern.unpinned", pattern.uid)
    return pattern


def set_status(actor: Actor, pattern: Pattern, status: str, reason: str = "") -> None:
    """The caller holds the write lock, and records the event."""
    if status == Status.LIVE and pattern.status in HELD:
        pattern.public_from = pattern.revision.number
    pattern.former_status = pattern.status if status in (Status.FORGOTTEN, Status.WITHDRAWN) else ""
    pattern.status, pattern.status_reason = status, reason
    pattern.status_changed_at, pattern.status_changed_by = timezone.now(), actor.user
    pattern.confidence = pattern.score().value
    pattern.save()


def not_withdrawn(pattern: Pattern) -> Pattern:
    if pattern.status == Status.WITHDRAWN:
        raise Invalid(f"Pattern {pattern.uid} was withdrawn. Undo that, purge it, or store its text anew.")
    return pattern


def _live(pattern: Pattern) -> Pattern:
    if pattern.status != Status.LIVE:
        raise Outdated(f"Pattern {pattern.uid} is {pattern.get_status_display().lower()}, not live.")
    return pattern
