"""What changed between two texts, field by field, for patterns/diff.html."""

from django.utils.safestring import SafeString

from patterns.admin.differences import _marked, differences
from patterns.models import Proposal, Revision
from patterns.screening import reveal

type Diff = list[tuple[str, SafeString]]


def proposed(proposal: Proposal) -> Diff:
    return [(name.replace("_", " "), marked) for name, marked in differences(proposal)]


def between(older: Revision | None, newer: Revision) -> Diff:
    """With no older revision, all of the newer one is an addition."""
    new = _fields(newer)
    old = _fields(older) if older else dict.fromkeys(new, "")
    return [(name, _marked(reveal(old[name]), reveal(new[name]))) for name in new if old[name] != new[name]]


def _fields(revision: Revision) -> dict[str, str]:
    scope = f"project {revision.project}" if revision.project else "global"
    return {
        name.replace("_", " "): value if isinstance(value, str) else "\n".join(value)
        for name, value in (revision.text.as_dict() | {"scope": scope}).items()
    }
