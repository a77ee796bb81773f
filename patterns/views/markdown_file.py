"""A pattern as a Markdown file, for a signed-in person or an agent with its token."""

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.actors import Actor
from accounts.auth import actor_for_token
from accounts.errors import Refusal, Unauthenticated
from accounts.oauth.terms import challenge
from accounts.views.acting import TEAM
from patterns.exchange.markdown import to_markdown
from patterns.models import Pattern
from patterns.services.answering import answer_get
from patterns.views.finding import pattern_page


@require_safe
@never_cache
def as_file(request: HttpRequest, pattern_id: str) -> HttpResponse:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if request.user.is_authenticated or scheme.lower() != "bearer":
        return _for_person(request, pattern_id=pattern_id)
    session, host = request.headers.get("Teamlore-Session", ""), request.get_host()
    try:
        agent = actor_for_token(token.strip(), session, request.GET.get(TEAM, ""), host)
        return _file(answer_get(agent, pattern_id)[0])
    except Refusal as refusal:
        response = HttpResponse(f"{refusal}\n", "text/plain; charset=utf-8", refusal.status)
        if isinstance(refusal, Unauthenticated):
            response["WWW-Authenticate"] = challenge(host, refusal)
        return response


@pattern_page
def _for_person(request: HttpRequest, actor: Actor, pattern: Pattern) -> HttpResponse:
    return _file(pattern)


def _file(pattern: Pattern) -> HttpResponse:
    return HttpResponse(to_markdown(pattern, timezone.now()), content_type="text/markdown; charset=utf-8")


urlpatterns = [path("patterns/<str:pattern_id>.md", as_file, name="pattern_file")]
