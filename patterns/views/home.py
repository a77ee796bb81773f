"""Home: what needs me, what is new, and the health of the knowledge."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from accounts.actors import Actor
from accounts.views.acting import page
from patterns.queries.health import health
from patterns.queries.news import newest, own_disputed
from patterns.queries.review import own_queue, review_queue
from patterns.views.home_charts import activity_chart, spread_chart

SHOWN = 5


@require_safe
@page
def home(request: HttpRequest, actor: Actor) -> HttpResponse:
    figures = health(actor)
    read = review_queue if actor.can_moderate else own_queue
    context = {
        "actor": actor,
        "queue": read(actor, page=slice(SHOWN)) if actor.can_write else None,
        # A moderator's queue has the disputes already.
        "disputed": own_disputed(actor, SHOWN) if actor.can_write and not actor.can_moderate else [],
        "newest": newest(actor, SHOWN),
        "health": figures,
        "activity": activity_chart(figures.activity),
        "spread": spread_chart(figures.spread),
    }
    return render(request, "home/home.html", context)


urlpatterns = [path("", home, name="home")]
