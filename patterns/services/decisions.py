"""A decision on a pattern, by name, that is refused if the pattern has changed since it was read."""

from collections.abc import Callable
from typing import Any

from accounts.actors import Actor
from accounts.services.writing import writing
from accounts.validation import one_of
from patterns.models import Pattern
from patterns.queries.patterns import get_pattern, visible_or_trash
from patterns.services import forgetting, moderating
from patterns.services.permissions import RULES
from patterns.services.seen import Seen

DECISIONS: dict[str, Callable[..., Pattern]] = {
    "approve": moderating.approve_pattern,
    "reject": moderating.reject_pattern,
    "retire": moderating.retire_pattern,
    "pin": moderating.pin_pattern,
    "unpin": moderating.unpin_pattern,
    "release": moderating.release_capture,
    "accept_deletion": forgetting.accept_deletion,
    "forget": forgetting.forget_pattern,
    "restore": forgetting.restore_pattern,
}


def decide(actor: Actor, decision: str, pattern_id: str, seen: Seen, /, **given: Any) -> Pattern:
    rule = RULES[one_of("decision", decision, list(DECISIONS))]
    with writing(actor, rule.role, rule.doing):
        seen.require(get_pattern(actor, pattern_id, among=visible_or_trash(actor)))
        return DECISIONS[decision](actor, pattern_id, **given)
