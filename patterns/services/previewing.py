"""What a person is told before they write. Nothing here stores anything."""

from accounts.actors import Actor
from accounts.validation import check_length
from patterns import limits
from patterns.models import Pattern, Project, Status
from patterns.queries.projects import find_project
from patterns.search.meaning import PASSAGE, read_meaning
from patterns.search.similar import similar_patterns
from patterns.services.holding import reason_to_hold
from patterns.services.revising import reason_to_propose
from patterns.text import Text


def similar_to_draft(actor: Actor, title: str, content: str, project: str) -> list[Pattern]:
    check_length("title", title, limits.TITLE)
    check_length("content", content, limits.CONTENT)
    place = find_project(actor, project) if project.strip() else None
    return _similar(actor, content if content.strip() else title, place)


def related_patterns(actor: Actor, pattern: Pattern) -> list[Pattern]:
    return _similar(actor, pattern.revision.content, pattern.project, but=pattern)


def reason_an_edit_waits(actor: Actor, pattern: Pattern) -> str:
    """Why any new content from this actor would be a proposal, or "" if it would apply at once."""
    if pattern.status != Status.LIVE:
        return ""
    unwritten = Text("")
    return reason_to_hold(actor, unwritten, pattern.project, "") or reason_to_propose(
        actor, pattern, unwritten
    )


def _similar(actor: Actor, words: str, project: Project | None, but: Pattern | None = None) -> list[Pattern]:
    # Only the first passage is compared, so the model need not read the others.
    text = Text(words.strip()[:PASSAGE])
    return similar_patterns(actor, text, project, read_meaning(text), but=but) if text.content else []
