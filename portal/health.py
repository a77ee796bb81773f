"""The probes that a supervisor or a load balancer calls."""

import logging
from collections.abc import Callable

from django.contrib.sessions.models import Session
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone

logger = logging.getLogger(__name__)


def healthz() -> HttpResponse:
    return JsonResponse({"status": "ok"})


def readyz() -> HttpResponse:
    try:
        # Only a commit that changes something meets a full disk. An expired session is harmless to rewrite.
        Session.objects.update_or_create(session_key="readyz", defaults={"expire_date": timezone.now()})
    except Error as error:
        logger.error("The database cannot be written: %s", str(error).partition("\n")[0])
        return JsonResponse({"status": "the database cannot be written"}, status=503)
    return JsonResponse({"status": "ok"})


PROBES = {"/healthz": healthz, "/readyz": readyz}


def probes(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware, ahead of the check of host names, since probes call a container by its address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        return PROBES[request.path]() if request.path in PROBES else respond(request)

    return middleware
