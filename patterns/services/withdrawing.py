"""Withdrawing all that one source did, and undoing that. Rows are marked, never deleted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import batched

from django.utils import timezone

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound, Outdated
from accounts.models import Role, User
from accounts.services.writing import record, writing
from accounts.validation import check_length
from patterns import limits
from patterns.models import Pattern, Status, Withdrawal, Withdrawn
from patterns.queries import withdrawals as queries
from patterns.queries.patterns import in_given_order
from patterns.services.document_withdrawing import put_documents_back, withdraw_documents
from patterns.services.holding import DISCARDED
from patterns.services.moderating import set_status
from patterns.services.reverting import settle
from patterns.text import Inspection

BATCH = 25


@dataclass(frozen=True)
class Source:
    """Those that are given must all match. The period ends now, unless it says otherwise."""

    person: str = ""
    token: int | None = None
    session: str = ""
    since: datetime | None = None
    until: datetime | None = None


def preview_withdrawal(actor: Actor, source: Source) -> queries.Preview:
    return queries.preview(actor, _draft(actor, source))


def withdraw(actor: Actor, source: Source, *, reason: str = "") -> Withdrawal:
    """Texts revert and scores recompute, a few patterns at a time. If cut short, it can be done again."""
    withdrawal = _draft(actor, source)
    withdrawal.reason = Inspection().label("reason", reason, limits.NOTE)
    touched = sorted(queries.touched_by(withdrawal))
    if not (touched or queries.documents_touched_by(withdrawal)):
        raise Invalid("This source has nothing to withdraw in that period.")
    forgotten = queries.forgotten_by(withdrawal)
    with writing(actor, Role.MODERATOR, "withdraw"):
        withdrawal.save()
        record(actor, "source.withdrawn", withdrawal.pk, patterns=len(touched))
    for batch in batched(touched, BATCH):
        with writing(actor, Role.MODERATOR, "withdraw"):
            _mark(withdrawal, batch)
            # One at a time, since settling a pattern can bring back another that was merged into it.
            for pattern in (each for pk in batch for each in in_given_order(actor, [pk])):
                returns = pattern.pk in forgotten and pattern.status == Status.FORGOTTEN
                pin = pattern.review_on
                if returns:
                    pattern.deletion_unseen = False
                    set_status(actor, pattern, pattern.former_status, pattern.status_reason)
                settle(actor, pattern)
                lost_pin = None if pattern.pinned else pin
                withdrawal.touched.create(pattern=pattern, brought_back=returns, pinned_until=lost_pin)
                record(actor, "pattern.withdrawal_applied", pattern.uid, withdrawal=withdrawal.pk)
    withdraw_documents(actor, withdrawal)
    return withdrawal


def undo_withdrawal(actor: Actor, withdrawal_id: int) -> Withdrawal:
    """Put everything back, but for what another withdrawal covers too."""
    withdrawal = queries.get_withdrawal(actor, withdrawal_id)
    if withdrawal.undone_at:
        raise Outdated("This withdrawal was already undone.")
    for batch in batched(list(withdrawal.touched.order_by("pattern_id")), BATCH):
        with writing(actor, Role.MODERATOR, "undo a withdrawal"):
            _put_back(actor, withdrawal, {each.pattern_id: each for each in batch})
    put_documents_back(actor, withdrawal)
    with writing(actor, Role.MODERATOR, "undo a withdrawal"):
        withdrawal.undone_at = timezone.now()
        withdrawal.save()
        record(actor, "withdrawal.undone", withdrawal.pk)
    return withdrawal


def _mark(withdrawal: Withdrawal, patterns: Sequence[int]) -> set[int]:
    marked: set[int] = set()
    for model, path in queries.WRITINGS.items():
        rows = queries.standing_rows(withdrawal, model).filter(**{f"{path}__in": patterns})
        marked.update(rows.values_list(path, flat=True))
        rows.update(withdrawal=withdrawal)
    return marked


def _put_back(actor: Actor, withdrawal: Withdrawal, touched: dict[int, Withdrawn]) -> None:
    for model, path in queries.WRITINGS.items():
        model.objects.filter(withdrawal=withdrawal, **{f"{path}__in": touched}).update(withdrawal=None)
    for other in queries.withdrawals(actor).filter(undone_at=None).exclude(pk=withdrawal.pk):
        for pk in _mark(other, list(touched)):
            other.touched.get_or_create(pattern_id=pk)
    for pattern in in_given_order(actor, list(touched)):
        before = touched[pattern.pk]
        if before.pinned_until and not pattern.pinned and not _discarded(pattern):
            pattern.pinned, pattern.review_on = True, before.pinned_until
        settle(actor, pattern)
        if before.brought_back:
            _forget_again(actor, pattern)
        record(actor, "pattern.withdrawal_undone", pattern.uid, withdrawal=withdrawal.pk)


def _forget_again(actor: Actor, pattern: Pattern) -> None:
    if pattern.status == Status.WITHDRAWN:
        # It must not surface when the withdrawal that still covers it is undone too.
        Withdrawn.objects.filter(pattern=pattern, withdrawal__undone_at=None).update(brought_back=True)
    elif pattern.status != Status.FORGOTTEN:
        pattern.deletion_unseen = pattern.relied_on
        set_status(actor, pattern, Status.FORGOTTEN, pattern.status_reason)


def _discarded(pattern: Pattern) -> bool:
    return pattern.status in DISCARDED or pattern.former_status in DISCARDED


def _draft(actor: Actor, source: Source) -> Withdrawal:
    actor.require(Role.MODERATOR, "withdraw")
    email = check_length("person", source.person, 254).strip().lower()
    session = check_length("session", source.session, 128).strip()
    if not (email or session or source.token is not None):
        raise Invalid("Name a person, a token or an agent session.")
    now = timezone.now()
    withdrawal = Withdrawal(team=actor.team, **actor.authorship, of_session=session, since=source.since)
    withdrawal.until = min(source.until or now, now)
    if source.since and source.since > withdrawal.until:
        raise Invalid("since must not be later than until, or than now.")
    if email:
        # Someone who has left still has their events.
        known = actor.team.events.filter(user__email=email), actor.team.memberships.filter(user__email=email)
        if not any(rows.exists() for rows in known):
            raise NotFound(f"Nobody with the email {email} has been in this team.")
        withdrawal.of_person = User.objects.get(email=email)
    if source.token is not None:
        withdrawal.of_token = actor.team.tokens.filter(pk=source.token).first()
        if withdrawal.of_token is None:
            raise NotFound(f"Token not found: {source.token}")
    return withdrawal
