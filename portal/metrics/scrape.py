from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare

from portal.metrics.state import State
from portal.metrics.traffic import instruments


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return JsonResponse({"status": "TEAMLORE_METRICS_TOKEN is not set"}, status=404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.METRICS_TOKEN):
        challenge = {"WWW-Authenticate": 'Bearer realm="Teamlore metrics"'}
        return JsonResponse({"status": "send TEAMLORE_METRICS_TOKEN"}, status=401, headers=challenge)

    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
    from prometheus_client.multiprocess import MultiProcessCollector

    folder = settings.WORKERS_FOLDER
    traffic = MultiProcessCollector(None, folder) if folder else instruments().registry
    text = generate_latest(traffic) + generate_latest(State())
    return HttpResponse(text, content_type=CONTENT_TYPE_PLAIN_0_0_4, headers={"Cache-Control": "no-store"})
