from django import forms

from patterns.views.fields import LineField, RevisionField, TextField


class ConfirmForm(forms.Form):
    revision = RevisionField()
    note = LineField(
        label="Note on what you observed", widget=forms.TextInput({"placeholder": "Note (optional)"})
    )


class CorrectForm(forms.Form):
    revision = RevisionField()
    note = TextField(label="What was wrong", widget=forms.Textarea({"rows": 2}))
    replacement = TextField(
        label="Better text",
        widget=forms.Textarea({"rows": 5}),
        help_text="Optional, in Markdown. It replaces the content, or goes to a moderator as a proposal.",
    )
