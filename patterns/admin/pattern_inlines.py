"""What a pattern's page lists under its form."""

from django.db.models import Q
from django.utils.text import Truncator

from accounts.actors import Actor
from patterns.admin.cells import link_to, list_url
from patterns.admin.inlines import Inline, inline
from patterns.models import Conflict, Pattern, Vote
from patterns.queries.conflicts import visible_conflicts, with_sides
from patterns.queries.patterns import revisions
from patterns.screening import reveal
from patterns.templatetags.lore import ago, state_name


def revisions_of(actor: Actor, pattern: Pattern) -> Inline:
    return inline(
        "Revisions",
        revisions(actor, pattern).defer("details"),
        {
            "Number": lambda row: row.number,
            "Text": lambda row: reveal(Truncator(row.content).chars(200)),
            "Change": lambda row: "Withdrawn" if row.withdrawal_id else _change(row.number, row.wording_only),
            "Author": lambda row: reveal(row.author_name),
            "Written": lambda row: ago(row.created_at),
        },
    )


def votes_of(pattern: Pattern) -> Inline:
    return inline(
        "Votes",
        Vote.objects.filter(revision__pattern=pattern).select_related("user", "revision"),
        {
            "Vote": link_to,
            "Revision": lambda row: (
                f"{row.revision.number}{' (vote withdrawn)' if row.withdrawal_id else ''}"
            ),
            "Note": lambda row: reveal(Truncator(row.note).chars(200)),
            "Cast": lambda row: ago(row.created_at),
        },
        list_url(Vote, q=pattern.uid),
    )


def conflicts_of(actor: Actor, pattern: Pattern) -> Inline:
    return inline(
        "Conflicts",
        with_sides(visible_conflicts(actor).filter(Q(first=pattern) | Q(second=pattern))),
        {
            "Conflict": link_to,
            "With": lambda row: link_to(row.second if row.first == pattern else row.first),
            "State": lambda row: row.get_outcome_display() or state_name(row.state),
            "Flagged": lambda row: ago(row.created_at),
        },
        list_url(Conflict, q=pattern.uid),
    )


def _change(number: int, wording_only: bool) -> str:
    return "First text" if number == 1 else "Wording only" if wording_only else "New meaning"
