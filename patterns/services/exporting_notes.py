"""What the whole team may read, as linked Markdown notes."""

from collections import defaultdict
from urllib.parse import quote

from django.utils import timezone

from accounts.actors import Actor
from patterns.exchange.markdown import to_markdown
from patterns.exchange.vault import Names, plain_words
from patterns.models import Pattern, Status
from patterns.queries.conflicts import open_conflicts
from patterns.queries.documents import CLEAR, documents
from patterns.queries.patterns import PUBLIC, visible, with_text
from patterns.queries.projects import projects
from patterns.services.exporting import snapshot


def export_notes(actor: Actor) -> dict[str, str]:
    """Each note by its path. Nothing held, withdrawn or forgotten is among them, whoever asks."""
    with snapshot():
        names = Names()
        folders: dict[int | None, str] = {None: names.unique("Global")}
        folders |= {each.pk: names.unique(each.name) for each in projects(actor).order_by("pk")}
        patterns = list(with_text(visible(actor).filter(status__in=PUBLIC)).order_by("pk"))
        stems = {each.pk: names.unique(each.revision.headline, str(each.uid)[:8]) for each in patterns}
        links, now = _links(actor, patterns, stems), timezone.now()
        notes: dict[str, str] = {}
        listed: dict[int | None, list[str]] = defaultdict(list)
        for pattern in patterns:
            stem = stems[pattern.pk]
            related = f"\n## Links\n\n{''.join(links[pattern.pk])}" if links[pattern.pk] else ""
            notes[f"Patterns/{folders[pattern.project_id]}/{stem}.md"] = to_markdown(pattern, now) + related
            retired = " (retired)" if pattern.status == Status.RETIRED else ""
            listed[pattern.project_id].append(f"- [[{stem}]]{retired}\n")
        for document in documents(actor).filter(CLEAR).defer(None):
            path = f"Banks/{folders[document.project_id]}/{document.name}"
            notes[path] = document.version.content
            listed[document.project_id].append(
                f"- [{plain_words(document.name, also='./')}]({quote(path)})\n"
            )
    sections = (f"\n## {folder}\n\n{''.join(listed[pk])}" for pk, folder in folders.items() if listed[pk])
    return {"Index.md": f"# {plain_words(actor.team.name)}\n{''.join(sections)}", **notes}


def _links(actor: Actor, patterns: list[Pattern], stems: dict[int, str]) -> dict[int, list[str]]:
    links = defaultdict(list)
    for pattern in patterns:
        if (successor := pattern.replaced_by_id) and successor in stems:
            verb = "Merged into" if pattern.merged else "Replaced by"
            links[pattern.pk].append(f"- {verb} [[{stems[successor]}]]\n")
            links[successor].append(f"- Replaces [[{stems[pattern.pk]}]]\n")
    for first, second, kind in open_conflicts(actor).values_list("first", "second", "kind"):
        verb = "May duplicate" if kind == "duplicate" else "Conflicts with"
        links[first].append(f"- {verb} [[{stems[second]}]]\n")
        links[second].append(f"- {verb} [[{stems[first]}]]\n")
    return links
