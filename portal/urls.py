from django.urls import URLPattern, URLResolver, include, path

from accounts.discovery import modules_in
from patterns import views
from portal.admin import site
from portal.api.v1 import api

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/", api.urls),
    path("admin/", site.urls),
    path("", include("accounts.views.urls")),
    path("", include("accounts.oauth.urls")),
    *(url for module in modules_in(views) for url in getattr(module, "urlpatterns", [])),
]
