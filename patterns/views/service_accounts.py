"""The owner's page of service accounts."""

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
from accounts.services.service_accounts import add_service_account, create_service_token
from accounts.views.acting import page


class AccountForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"placeholder": "nightly-ci", "autocomplete": "off"}))
    role = forms.ChoiceField(choices=[(role, role.label) for role in (Role.MEMBER, Role.VIEWER)])


@page
def service_accounts(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.OWNER, "manage service accounts")
    form = AccountForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            account = add_service_account(actor, **form.cleaned_data)
        except Invalid as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"Added {account.user}. Now make it a token.")
            return redirect("service_accounts")
    return _shown(request, actor, form)


@require_POST
@page
def make_token(request: HttpRequest, actor: Actor, user_id: int) -> HttpResponse:
    return _shown(request, actor, AccountForm(), made=create_service_token(actor, user_id))


def _shown(request: HttpRequest, actor: Actor, form: AccountForm, **more: object) -> HttpResponse:
    context = {"actor": actor, "accounts": queries.service_accounts(actor), "form": form, **more}
    return render(
        request, "joining/service_accounts.html", context, status=Invalid.status if form.errors else 200
    )


urlpatterns = [
    path("settings/service-accounts/", service_accounts, name="service_accounts"),
    path("settings/service-accounts/<int:user_id>/tokens/", make_token, name="service_token"),
]
