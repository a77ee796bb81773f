"""Who is in the team, and in which role."""

from shlex import quote

from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound
from accounts.models import Role, Source, User
from accounts.queries import members
from accounts.services.members import change_role, remove_member
from accounts.views.acting import page
from patterns.views.responding import page_of

MEMBERS_A_PAGE = 100


@require_safe
@page
def member_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    listed = members(actor).order_by(Lower("user__name"), "pk")
    context = {
        "actor": actor,
        "page": page_of(request, listed, MEMBERS_A_PAGE),
        "roles": Role.choices,
        "add_line": f"teamlore user add EMAIL --team {quote(actor.team.name)} --role member",
    }
    return render(request, "settings/members.html", context)


@require_POST
@page
def set_role(request: HttpRequest, actor: Actor, user_id: int) -> HttpResponse:
    try:
        member = change_role(actor, _person(actor, user_id), request.POST.get("role", ""))
    except Invalid as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, f"{member.user} now has the {member.role} role.")
    return redirect("settings_members")


@require_POST
@page
def remove(request: HttpRequest, actor: Actor, user_id: int) -> HttpResponse:
    person = _person(actor, user_id)
    by_group = members(actor).filter(user=person, source=Source.GROUP).exists()
    try:
        remove_member(actor, person)
    except Invalid as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, f"{person} was removed, and their tokens revoked. What they wrote stays.")
        if by_group:
            messages.warning(request, "Take them out of the SSO group too, or their next login lets them in.")
    return redirect("settings_members")


def _person(actor: Actor, user_id: int) -> User:
    if member := members(actor).filter(user__pk=user_id).first():
        return member.user
    raise NotFound("That person is not in this team.")


urlpatterns = [
    path("settings/members/", member_list, name="settings_members"),
    path("settings/members/<int:user_id>/role/", set_role, name="settings_set_role"),
    path("settings/members/<int:user_id>/remove/", remove, name="settings_remove_member"),
]
