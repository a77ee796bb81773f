"""Settling a conflict, on a page or in the admin: a button for each ruling, and each side's text."""

import re
from typing import Any

from django import forms

from patterns.models import Conflict, Pattern, Revision
from patterns.services.settling import Edit
from patterns.views.fields import LineField, TextField, put_on_top


def revisions_seen(value: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]{1,9}", value[:30])]


class SettleForm(forms.Form):
    decision = LineField()
    seen = LineField(widget=forms.HiddenInput)
    reason = LineField(label="Why the other one is retired (optional)")
    content0 = TextField(label="Content of the older one", widget=forms.Textarea({"rows": 4, "dir": "auto"}))
    project0 = LineField(label="Project of the older one", widget=forms.TextInput({"placeholder": "Global"}))
    content1 = TextField(label="Content of the newer one", widget=content0.widget)
    project1 = LineField(label="Project of the newer one", widget=project0.widget)

    def __init__(self, conflict: Conflict, data: Any = None) -> None:
        self.conflict, self.current = conflict, _values([side.revision for side in conflict.sides])
        seen = dict(enumerate(revisions_seen(data.get("seen", "")))) if data else {}
        read = _values([_revision(side, seen.get(at)) for at, side in enumerate(conflict.sides)])
        # A ruling that keeps one side comes without the texts.
        super().__init__(None if data is None else read | dict(data.items()), initial=read)

    @property
    def sides(self) -> list[tuple[Pattern, dict[str, Any]]]:
        """Each with what can stand in for a form in parts/fields.html."""
        return [
            (side, {"visible_fields": [self[f"content{at}"], self[f"project{at}"]]})
            for at, side in enumerate(self.conflict.sides)
        ]

    def ruling(self) -> dict[str, Any]:
        """The arguments of `settle_conflict`. A button's value is an outcome, then the id to keep."""
        self.full_clean()
        outcome, _, keep = self.cleaned_data["decision"].partition(" ")
        return {
            "outcome": outcome,
            "keep": keep,
            "reason": self.cleaned_data["reason"],
            "revisions": revisions_seen(self.cleaned_data["seen"]),
            "edits": [edit for at in (0, 1) if (edit := self._edit(at))],
        }

    def start_again(self) -> None:
        put_on_top(self, self.current)

    def _edit(self, at: int) -> Edit | None:
        names = [name for name in ("content", "project") if f"{name}{at}" in self.changed_data]
        if not (changed := {name: self.cleaned_data[f"{name}{at}"] for name in names}):
            return None
        project = changed.pop("project", None)
        scope = "" if project is None else "project" if project.strip() else "global"
        return Edit(str(self.conflict.sides[at].uid), changed, scope, (project or "").strip())


def _revision(side: Pattern, number: int | None) -> Revision:
    if number is None or number == side.revision.number:
        return side.revision
    return side.revisions.filter(number=number).first() or side.revision


def _values(revisions: list[Revision]) -> dict[str, str]:
    values = {"seen": " ".join(str(each.number) for each in revisions)}
    for at, each in enumerate(revisions):
        values |= {f"content{at}": each.content, f"project{at}": str(each.project or "")}
    return values
