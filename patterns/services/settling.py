"""A moderator's ruling on a conflict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from accounts.actors import Actor
from accounts.errors import Invalid, Outdated
from accounts.models import Role
from accounts.services.writing import writing
from accounts.validation import check_count, one_of
from patterns.models import Conflict, Pattern
from patterns.queries.conflicts import get_conflict
from patterns.queries.patterns import get_pattern
from patterns.services.merging import close, merge_patterns
from patterns.services.moderating import retire_pattern
from patterns.services.revising import edit_pattern
from patterns.services.seen import Seen

Outcome = Conflict.Outcome


@dataclass(frozen=True)
class Edit:
    """A rewording or rescoping of one side."""

    pattern_id: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    scope: str = ""
    project: str = ""
    wording_only: bool = False


@dataclass
class Settled:
    conflict: Conflict
    notices: list[str]


def settle_conflict(
    actor: Actor,
    conflict_id: int,
    outcome: str,
    *,
    keep: str = "",
    reason: str = "",
    edits: Sequence[Edit] = (),
    revisions: Sequence[int] = (),
) -> Settled:
    """`keep` is the side that supersedes or survives. `revisions` are the two that the moderator read."""
    with writing(actor, Role.MODERATOR, "settle conflicts"):
        conflict = get_conflict(actor, conflict_id)
        _check_arguments(outcome, keep, edits)
        if conflict.state != Conflict.Status.OPEN:
            raise Outdated(f"Conflict {conflict.pk} is {conflict.state}, not open.")
        if revisions and len(revisions) != len(conflict.sides):
            raise Invalid("revisions takes two numbers, one for each side.")
        for side, revision in zip(conflict.sides, revisions, strict=False):
            Seen(revision).require(side)
        notices = [notice for edit in edits for notice in _edit(actor, conflict, edit)]
        if keep:
            kept = _side(actor, conflict, keep)
            other = str((conflict.second if kept == conflict.first else conflict.first).uid)
            if outcome == Outcome.MERGED:
                merge_patterns(actor, other, keep, reason=reason)
            else:
                retire_pattern(actor, other, reason=reason, replaced_by=keep)
        conflict = get_conflict(actor, conflict_id)
        if conflict.status == Conflict.Status.OPEN:
            close(actor, conflict, outcome)
    return Settled(conflict, notices)


def _check_arguments(outcome: str, keep: str, edits: Sequence[Edit]) -> None:
    one_stays = one_of("outcome", outcome, Outcome.values) in (Outcome.SUPERSEDED, Outcome.MERGED)
    if one_stays and not keep:
        raise Invalid(f"The outcome {outcome} needs keep: the id of the pattern that stays.")
    if keep and not one_stays:
        raise Invalid(f"The outcome {outcome} keeps both patterns, so it takes no keep.")
    if edits and outcome != Outcome.BOTH_HOLD:
        raise Invalid("Only the outcome both_hold takes edits.")
    check_count("edits", edits, 2)


def _edit(actor: Actor, conflict: Conflict, edit: Edit) -> list[str]:
    side = _side(actor, conflict, edit.pattern_id)
    changes = {name: value for name, value in edit.changes.items() if value != getattr(side.revision, name)}
    changed = edit_pattern(
        actor,
        edit.pattern_id,
        changes,
        scope=edit.scope,
        project=edit.project,
        # A move alone leaves the words that people voted on.
        wording_only=edit.wording_only or not changes,
    )
    if changed.proposal:
        raise Invalid(f"Nothing was settled: the new text needs a review, because {changed.proposal.reason}.")
    return changed.notices if changed.revised else []


def _side(actor: Actor, conflict: Conflict, pattern_id: str) -> Pattern:
    if (pattern := get_pattern(actor, pattern_id)) not in conflict.sides:
        raise Invalid(f"Pattern {pattern.uid} is not a side of conflict {conflict.pk}.")
    return pattern
