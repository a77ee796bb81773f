"""Choosing whose work to withdraw, on a page or in the admin."""

from typing import Any

from django import forms

from accounts.actors import Actor
from patterns.services.withdrawing import Source


def _moment(label: str, help_text: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local"})
    return forms.DateTimeField(label=label, required=False, widget=widget, help_text=help_text)


class SourceForm(forms.Form):
    person = forms.CharField(required=False, help_text="An email: all of their agents, and their pages too.")
    token = forms.TypedChoiceField(required=False, coerce=int, empty_value=None)
    session = forms.CharField(label="Agent session", required=False)
    since = _moment("From (UTC)", "Empty means from the start.")
    until = _moment("Until (UTC)", "Empty means now.")
    reason = forms.CharField(required=False)

    def __init__(self, actor: Actor, data: Any = None) -> None:
        super().__init__(data)
        tokens = actor.team.tokens.select_related("user")
        choices = [("", "Any"), *((token.pk, f"{token.user}: {token}") for token in tokens)]
        self.fields["token"].choices = choices  # type: ignore[attr-defined]

    @property
    def source(self) -> Source:
        return Source(**{name: value for name, value in self.cleaned_data.items() if name != "reason"})
