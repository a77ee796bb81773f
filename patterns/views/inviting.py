"""The owner's page of invitations."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from accounts import queries
from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.models import Role
from accounts.services.invitations import invite, revoke_invitation
from accounts.views.acting import page
from accounts.views.addresses import absolute


class InvitationForm(forms.Form):
    email = forms.CharField(widget=forms.EmailInput({"autocomplete": "off"}))
    role = forms.ChoiceField(choices=Role, initial=Role.MEMBER)


@page
def invitations(request: HttpRequest, actor: Actor) -> HttpResponse:
    context: dict[str, object] = {"actor": actor, "invitations": queries.invitations(actor)}
    form = InvitationForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            made = invite(actor, **form.cleaned_data)
        except Invalid as refusal:
            form.add_error(None, str(refusal))
        else:
            # No redirect: the link must not wait in a session or a cookie.
            context |= {"made": made.invitation, "link": absolute(request, made.path)}
            form = InvitationForm()
    status = Invalid.status if form.errors else 200
    return render(request, "joining/invitations.html", context | {"form": form}, status=status)


@require_POST
@page
def revoke(request: HttpRequest, actor: Actor, invitation_id: int) -> HttpResponse:
    messages.success(request, f"Revoked the invitation for {revoke_invitation(actor, invitation_id).email}.")
    return redirect("invitations")


urlpatterns = [
    path("settings/invitations/", invitations, name="invitations"),
    path("settings/invitations/<int:invitation_id>/revoke/", revoke, name="revoke_invitation"),
]
