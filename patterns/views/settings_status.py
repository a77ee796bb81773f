"""How the installation is doing: its database, its models and its jobs."""

from importlib.metadata import version

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from accounts.actors import Actor
from accounts.views.acting import page
from patterns.conflicts.loading import conflict_model_status
from patterns.jobs.status import job_statuses
from patterns.search.meaning import model_status
from patterns.search.pgvector import has_pgvector
from patterns.services.embedding import unembedded
from patterns.tasks import JOBS


@require_safe
@page
def status(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = {
        "actor": actor,
        "jobs": job_statuses(actor, JOBS),
        "version": version("teamlore"),
        "database": f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}",
        "pgvector": has_pgvector(),
        "redis": bool(settings.REDIS_URL),
        "embedding": model_status(),
        "conflict": conflict_model_status(),
        "unembedded": len(unembedded(actor)),
    }
    return render(request, "settings/status.html", context)


urlpatterns = [path("settings/status/", status, name="settings_status")]
