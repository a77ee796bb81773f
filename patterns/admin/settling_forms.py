"""The form on a conflict's page: one button for each ruling, and each side's text and project."""

import re
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminTextInputWidget

from accounts.errors import Invalid
from patterns.admin.forms import _area
from patterns.models import Conflict
from patterns.services.settling import Edit
from patterns.views.fields import LineField, TextField


def revisions_seen(value: str) -> list[int]:
    """Empty for a row that "select all" reached, which was never on the page."""
    return [int(number) for number in re.findall("[0-9]{1,9}", value[:30])]


class SettleForm(forms.Form):
    decision = forms.CharField(required=False)
    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    reason = LineField(widget=UnfoldAdminTextInputWidget, label="Why the other one is retired (optional)")

    def __init__(self, conflict: Conflict, data: Any = None) -> None:
        super().__init__(data)
        self.conflict = conflict
        self.initial["seen"] = " ".join(str(side.revision.number) for side in conflict.sides)
        for at, side in enumerate(conflict.sides):
            self.fields[f"content{at}"] = TextField(widget=_area(4), label="Content")
            self.fields[f"project{at}"] = LineField(
                widget=UnfoldAdminTextInputWidget, label="Project (empty for global)"
            )
            self.initial.update(
                {f"content{at}": side.revision.content, f"project{at}": str(side.project or "")}
            )

    @property
    def sides(self) -> list[tuple[Any, list[forms.BoundField]]]:
        return [
            (side, [self[f"content{at}"], self[f"project{at}"]])
            for at, side in enumerate(self.conflict.sides)
        ]

    def ruling(self) -> dict[str, Any]:
        """The arguments of `settle_conflict`. A button's value is an outcome, then the id to keep."""
        if not self.is_valid():
            raise Invalid(" ".join(str(error) for errors in self.errors.values() for error in errors))
        outcome, _, keep = self.cleaned_data["decision"].partition(" ")
        return {
            "outcome": outcome,
            "keep": keep,
            "reason": self.cleaned_data["reason"],
            "revisions": revisions_seen(self.cleaned_data["seen"]),
            "edits": [edit for at in (0, 1) if (edit := self._edit(at))],
        }

    def _edit(self, at: int) -> Edit | None:
        changed = {
            name: self.cleaned_data[f"{name}{at}"]
            for name in ("content", "project")
            if f"{name}{at}" in self.data and f"{name}{at}" in self.changed_data
        }
        if not changed:
            return None
        project = changed.pop("project", None)
        scope = "" if project is None else "project" if project.strip() else "global"
        return Edit(str(self.conflict.sides[at].uid), changed, scope, (project or "").strip())
