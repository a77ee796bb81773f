from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from accounts.actors import Actor
from accounts.views.acting import page
from patterns.system import system_status
from patterns.tasks import JOBS


@require_safe
@page
def status(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "settings/status.html", {"actor": actor, **system_status(actor, JOBS)})


urlpatterns = [path("settings/status/", status, name="settings_status")]
