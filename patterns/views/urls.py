from django.urls import path
from django.views.generic import RedirectView

from patterns.views import browsing, detail

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="patterns", query_string=True), name="home"),
    path("patterns/", browsing.browse, name="patterns"),
    path("patterns/<str:pattern_id>/", detail.show, name="pattern"),
    path("patterns/<str:pattern_id>/confirm/", detail.confirm, name="pattern_confirm"),
    path("patterns/<str:pattern_id>/correct/", detail.correct, name="pattern_correct"),
]
