"""Folding a duplicate into the pattern that stays."""

from dataclasses import replace

from django.utils import timezone

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.models import Role
from accounts.services.writing import record, writing
from patterns.models import Conflict, Pattern, Vote
from patterns.queries.conflicts import share_readers
from patterns.queries.evidence import votes_on
from patterns.queries.patterns import get_pattern
from patterns.services.flagging import open_flag, save_with_current_texts
from patterns.services.moderating import retire_pattern
from patterns.services.revising import add_revision
from patterns.services.scoring import rescore
from patterns.text import Inspection

IMPORTED = ("imported_confirmations", "imported_corrections")


def merge_patterns(actor: Actor, pattern_id: str, into: str, *, reason: str = "") -> Pattern:
    """Retire a duplicate, and return the survivor, which gains its votes, tags, files and reach."""
    with writing(actor, Role.MODERATOR, "merge patterns"):
        survivor = get_pattern(actor, into)
        duplicate = get_pattern(actor, pattern_id)
        if duplicate == survivor:
            raise Invalid("A pattern cannot be merged into itself.")
        if not share_readers(duplicate, survivor):
            raise Invalid(
                f"The project {duplicate.project} would lose this pattern, since the other belongs to "
                f"{survivor.project}. Make the one that stays global first."
            )
        retire_pattern(actor, pattern_id, reason=reason, replaced_by=into, merged=True)
        _carry_filing(actor, duplicate, survivor)
        carried = _carry_votes(duplicate, survivor)
        if duplicate.pinned and not survivor.pinned and not survivor.dispute_id:
            survivor.pinned, survivor.review_on = True, duplicate.review_on
        rescore(survivor)
        record(actor, "pattern.merged", survivor.uid, duplicate=str(duplicate.uid), votes=carried)
        if conflict := open_flag(duplicate, survivor):
            close(actor, conflict, Conflict.Outcome.MERGED)
    return survivor


def close(actor: Actor, conflict: Conflict, outcome: str) -> None:
    """Record how a conflict was settled, and on which texts. The caller holds the write lock."""
    conflict.status, conflict.outcome = Conflict.Status.SETTLED, outcome
    conflict.settled_by, conflict.settled_at = actor.user, timezone.now()
    save_with_current_texts(conflict)
    record(actor, "conflict.settled", conflict.subject, outcome=outcome)


def _carry_filing(actor: Actor, duplicate: Pattern, survivor: Pattern) -> None:
    """As a moderator's edit of the wording only, so that the survivor's own votes stay."""
    kept, lost = survivor.revision, duplicate.revision
    tags = {tag.casefold() for tag in kept.tags}
    text = replace(
        kept.text,
        tags=[*kept.tags, *(tag for tag in lost.tags if tag.casefold() not in tags)],
        related_files=list(dict.fromkeys([*kept.related_files, *lost.related_files])),
    )
    project = survivor.project if duplicate.project else None
    # Imported counts name nobody, so a sum could count one person twice.
    imported = {name: max(getattr(kept, name), getattr(lost, name)) for name in IMPORTED}
    gains_evidence = any(count > getattr(kept, name) for name, count in imported.items())
    if text != kept.text or project != survivor.project or gains_evidence:
        if gains_evidence:
            imported["clock_started_at"] = max(kept.clock_started_at, lost.clock_started_at)
        text = Inspection().text(text)
        add_revision(survivor, text, project, actor.authorship, by_moderator=True, wording_only=True)
        for name, value in imported.items():
            setattr(survivor.revision, name, value)
        survivor.revision.save()


def _carry_votes(duplicate: Pattern, survivor: Pattern) -> int:
    """Copies, so that a restored duplicate has its own; without notes, so that a purge leaves none behind."""
    voters = votes_on(survivor).exclude(kind=Vote.Kind.APPROVE).values("user")
    votes = list(votes_on(duplicate).exclude(kind=Vote.Kind.APPROVE).exclude(user__in=voters))
    if not survivor.dispute_id:
        # They keep settled corrections settled, but must not close a dispute that they never saw.
        votes += votes_on(duplicate).filter(kind=Vote.Kind.APPROVE)[:1]
    kept = ("user_id", "token_id", "session", "created_at", "kind", "on_page")
    copies = [
        Vote(revision=survivor.revision, **{name: getattr(vote, name) for name in kept})
        for vote in reversed(votes)
    ]
    return len(Vote.objects.bulk_create(copies))
