"""The agents that signed in through OAuth."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from accounts.actors import Actor
from accounts.oauth import connections
from accounts.oauth.terms import resource_at
from accounts.views.acting import page


@page
def agents(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = {"actor": actor, "agents": connections.agents(actor), "url": resource_at(request.get_host())}
    return render(request, "idp/agents.html", context)


@page
@require_POST
def disconnect(request: HttpRequest, actor: Actor, token_id: int) -> HttpResponse:
    connections.disconnect(actor, token_id)
    messages.success(request, "The agent is disconnected. What it wrote stays.")
    return redirect("connected_agents")


urlpatterns = [
    path("settings/agents/", agents, name="connected_agents"),
    path("settings/agents/<int:token_id>/disconnect/", disconnect, name="disconnect_agent"),
]
