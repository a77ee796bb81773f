"""Who may do what to a pattern, in which status. Services enforce it, and pages choose buttons by it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.actors import Actor
from accounts.errors import Invalid, Outdated, Refusal
from accounts.models import Role
from accounts.services.writing import writing
from patterns.models import Pattern, Status
from patterns.models.patterns import CAPTURED
from patterns.queries.patterns import get_pattern, trash, visible, visible_or_trash
from patterns.services.holding import DISCARDED


def _changeable(actor: Actor, pattern: Pattern) -> None:
    if pattern.status not in (Status.LIVE, Status.PENDING):
        successor = f" Pattern {pattern.replaced_by.uid} replaced it." if pattern.replaced_by else ""
        raise Invalid(f"{_is(pattern)}, so it takes no votes or edits.{successor}")


def require_live(actor: Actor, pattern: Pattern) -> None:
    if pattern.status != Status.LIVE:
        raise Outdated(f"{_is(pattern)}, not live.")


def _flaggable(actor: Actor, pattern: Pattern) -> None:
    if pattern.status != Status.LIVE:
        raise Invalid(f"{_is(pattern)}; only live ones conflict.")


def _not_withdrawn(actor: Actor, pattern: Pattern) -> None:
    if pattern.status == Status.WITHDRAWN:
        raise Invalid(f"Pattern {pattern.uid} was withdrawn. Undo that, purge it, or store its text anew.")


def _decidable(actor: Actor, pattern: Pattern) -> None:
    _not_withdrawn(actor, pattern)
    if pattern.status == Status.RETIRED:
        raise Invalid(f"{_is(pattern)}. Restore it first.")


def _rejectable(actor: Actor, pattern: Pattern) -> None:
    _decidable(actor, pattern)
    if pattern.status == Status.REJECTED:
        raise Invalid(f"{_is(pattern)} already.")


def _releasable(actor: Actor, pattern: Pattern) -> None:
    if pattern.status != Status.PENDING or pattern.status_reason != CAPTURED:
        raise Invalid(f"Pattern {pattern.uid} is not a capture that only waits for its release.")
    if not actor.on_page:
        actor.require(Role.MODERATOR, "release a capture other than on its page")
    if actor.team.requires_approval:
        actor.require(Role.MODERATOR, "release a capture in a team that requires approval")


def _forgettable(actor: Actor, pattern: Pattern) -> None:
    _not_withdrawn(actor, pattern)
    if not actor.is_person(pattern.creator_id):
        actor.require(Role.MODERATOR, "forget someone else's pattern (anyone may correct it)")
    if pattern.status in DISCARDED:
        actor.require(Role.MODERATOR, f"forget a {pattern.status} pattern")


def _restorable(actor: Actor, pattern: Pattern) -> None:
    _not_withdrawn(actor, pattern)
    if pattern.status in (Status.LIVE, Status.PENDING):
        raise Invalid(f"{_is(pattern)}; there is nothing to restore.")
    if pattern.status in DISCARDED:
        actor.require(Role.MODERATOR, f"restore a {pattern.status} pattern")
    if not actor.is_person(pattern.creator_id):
        actor.require(Role.MODERATOR, "restore someone else's pattern")


def _forgotten(actor: Actor, pattern: Pattern) -> None:
    if pattern.status != Status.FORGOTTEN:
        raise Invalid(f"{_is(pattern)}, not forgotten.")


def _is(pattern: Pattern) -> str:
    return f"Pattern {pattern.uid} is {pattern.get_status_display().lower()}"


class Rule(NamedTuple):
    role: Role
    doing: str
    check: Callable[[Actor, Pattern], None]
    among: Callable[[Actor], QuerySet[Pattern]] = visible


RULES = {
    "change": Rule(Role.MEMBER, "vote or edit", _changeable),
    "flag": Rule(Role.MEMBER, "flag conflicts", _flaggable),
    "release": Rule(Role.MEMBER, "release captures", _releasable),
    "forget": Rule(Role.MEMBER, "forget patterns", _forgettable),
    "restore": Rule(Role.MEMBER, "restore patterns", _restorable, visible_or_trash),
    "approve": Rule(Role.MODERATOR, "approve patterns", _decidable),
    "reject": Rule(Role.MODERATOR, "reject patterns", _rejectable),
    "retire": Rule(Role.MODERATOR, "retire patterns", require_live),
    "pin": Rule(Role.MODERATOR, "pin patterns", require_live),
    "unpin": Rule(Role.MODERATOR, "unpin patterns", _changeable),
    "accept_deletion": Rule(Role.MODERATOR, "accept a deletion", _forgotten, trash),
}


def permitted(actor: Actor, action: str, pattern_id: str) -> Pattern:
    """The pattern, if the actor may do that to it."""
    rule = RULES[action]
    actor.require(rule.role, rule.doing)
    pattern = get_pattern(actor, pattern_id, among=rule.among(actor))
    rule.check(actor, pattern)
    return pattern


@contextmanager
def acting_on(actor: Actor, action: str, pattern_id: str) -> Iterator[Pattern]:
    """The same, under the write lock."""
    with writing(actor, RULES[action].role, RULES[action].doing):
        yield permitted(actor, action, pattern_id)


def offers(actor: Actor, pattern: Pattern) -> dict[str, bool]:
    """Whether each action is allowed, on a pattern that the actor can see."""
    return {action: _allows(rule, actor, pattern) for action, rule in RULES.items()}


def _allows(rule: Rule, actor: Actor, pattern: Pattern) -> bool:
    try:
        actor.require(rule.role, rule.doing)
        rule.check(actor, pattern)
    except Refusal:
        return False
    return True
