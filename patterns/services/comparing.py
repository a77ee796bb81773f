"""What accepting a proposal would change."""

from typing import Any, NamedTuple

from patterns.models import Project, Proposal
from patterns.services.revising import proposed_wording
from patterns.text import Text


class Change(NamedTuple):
    field: str
    before: str
    after: str


def changes_of(proposal: Proposal) -> list[Change]:
    """Against the current text or, once the proposal is decided, against the one that it was made on."""
    if proposal.status == Proposal.Status.OPEN:
        pattern = proposal.pattern
        old, new = (
            _fields(pattern.revision.text, pattern.project),
            _fields(*proposed_wording(proposal, pattern)),
        )
    else:
        old, new = (
            _fields(proposal.base.text, proposal.base.project),
            _fields(proposal.text, proposal.project),
        )
    return [Change(name, _lines(old[name]), _lines(new[name])) for name in old if old[name] != new[name]]


def _fields(text: Text, project: Project | None) -> dict[str, Any]:
    return text.as_dict() | {"scope": f"project {project.name}" if project else "global"}


def _lines(value: str | list[str]) -> str:
    return value if isinstance(value, str) else "\n".join(value)
