"""The buttons of a queue item. Each one's value says all that deciding takes, with what was seen."""

from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django import forms
from django.http import QueryDict

from accounts.actors import Actor
from accounts.errors import Invalid
from patterns.models import Conflict, Pattern, Proposal
from patterns.models.patterns import CAPTURED
from patterns.queries.review import Item
from patterns.services.queue_decisions import decide_as_read, decide_proposal_as_read
from patterns.services.settling import settle_conflict

ACCEPT, REJECT = "a", "r"
BUTTONS = {
    "dispute": [("approve", "Keep the current text", ACCEPT), ("retire", "Retire", REJECT)],
    "deletion": [("accept_deletion", "Accept the deletion", ACCEPT), ("restore", "Restore", REJECT)],
    "pending": [("approve", "Approve", ACCEPT), ("reject", "Reject", REJECT)],
    "stale": [("approve", "Still holds", ACCEPT), ("retire", "Retire", REJECT)],
    "fading": [("approve", "Still holds", ACCEPT), ("pin", "Pin", ""), ("retire", "Retire", REJECT)],
    "pin": [("pin", "Renew the pin", ACCEPT), ("unpin", "Unpin", REJECT)],
}
OWN_BUTTONS = {
    "capture": [("release", "Release", ACCEPT), ("forget", "Forget", REJECT)],
    "pending": [("forget", "Forget", REJECT)],
}
DONE = {
    "approve": "Approved",
    "reject": "Rejected",
    "retire": "Retired",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "accept_deletion": "Accepted the deletion of",
    "release": "Released",
    "forget": "Forgot",
    "restore": "Restored",
    "accept_edit": "Accepted the edit of",
    "reject_edit": "Rejected the edit of",
    **dict.fromkeys(Conflict.Outcome.values, "Settled"),
}


class Choice(NamedTuple):
    label: str
    value: str
    key: str = ""


@dataclass
class Card:
    item: Item
    choices: list[Choice]
    proposals: list[tuple[Proposal, list[Choice]]]

    @property
    def name(self) -> str:
        return "-".join(["item", *map(str, self.item.concern.patterns)])

    @property
    def keyed(self) -> list[Choice]:
        """What accepting and rejecting mean for this item, by key or in bulk."""
        every = self.choices + [choice for _, choices in self.proposals for choice in choices]
        return [choice for choice in every if choice.key]


def choice(label: str, decision: str, pattern: Pattern, key: str = "", **more: object) -> Choice:
    seen = {"pattern": pattern.uid, "revision": pattern.revision.number, "status": pattern.status}
    return Choice(label, urlencode({"decision": decision, **seen, **more}), key)


def card_for(actor: Actor, item: Item) -> Card:
    if item.conflict:
        return Card(item, _rulings(item.conflict, *item.patterns), [])
    pattern = item.patterns[0]
    buttons = (BUTTONS if actor.can_moderate else OWN_BUTTONS).get(item.kind, [])
    if actor.can_moderate and item.kind == "pending" and pattern.status_reason == CAPTURED:
        buttons = [*buttons, ("release", "Release unreviewed", "")]
    alone = not buttons and len(item.proposals) == 1
    return Card(
        item,
        [choice(label, decision, pattern, key) for decision, label, key in buttons],
        [(each, _on_edit(each, pattern, alone) if actor.can_moderate else []) for each in item.proposals],
    )


def _on_edit(proposal: Proposal, pattern: Pattern, keyed: bool) -> list[Choice]:
    buttons = [("Accept the edit", "accept_edit", ACCEPT), ("Reject the edit", "reject_edit", REJECT)]
    return [
        choice(label, decision, pattern, key if keyed else "", proposal=proposal.pk)
        for label, decision, key in buttons
    ]


def _rulings(conflict: Conflict, first: Pattern, second: Pattern) -> list[Choice]:
    """No side is the natural one to accept, so only dismissing the flag has a key."""
    seen = {"conflict": conflict.pk, "revision": first.revision.number, "second": second.revision.number}
    duplicate = conflict.kind == Conflict.Kind.DUPLICATE
    outcome, label = ("merged", "Merge into {}") if duplicate else ("superseded", "Keep only {}")
    return [
        Choice(label.format("A"), urlencode({"decision": outcome, "pattern": first.uid, **seen})),
        Choice(label.format("B"), urlencode({"decision": outcome, "pattern": second.uid, **seen})),
        Choice("No conflict", urlencode({"decision": "no_conflict", **seen}), REJECT),
    ]


class ChoiceForm(forms.Form):
    decision = forms.ChoiceField(choices=[(name, name) for name in DONE])
    revision = forms.IntegerField()
    pattern = forms.CharField(required=False)
    status = forms.CharField(required=False)
    proposal = forms.IntegerField(required=False)
    conflict = forms.IntegerField(required=False)
    second = forms.IntegerField(required=False)


def carry_out(actor: Actor, value: str) -> tuple[str, str]:
    """Do what a button's value says. Returns a verb and a noun that tell of it."""
    form = ChoiceForm(QueryDict(value[:500]))
    if not form.is_valid():
        raise Invalid(f"This decision lacks a valid {' and '.join(form.errors)}. Load the page again.")
    given = form.cleaned_data
    decision, seen = given["decision"], {"revision": given["revision"], "status": given["status"]}
    if decision in Conflict.Outcome.values:
        revisions = [given["revision"], given["second"]]
        settle_conflict(actor, given["conflict"] or 0, decision, keep=given["pattern"], revisions=revisions)
        return DONE[decision], "conflict"
    if decision in ("accept_edit", "reject_edit"):
        decide_proposal_as_read(actor, given["proposal"], accept=decision == "accept_edit", **seen)
    else:
        decide_as_read(actor, decision, given["pattern"], **seen)
    return DONE[decision], "pattern"
