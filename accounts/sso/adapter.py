"""Takes over from allauth once a provider has answered, ahead of its own linking and sign-up."""

from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.http import HttpRequest

from accounts.views.sso import arrive, failed


class SocialAccountAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        raise ImmediateHttpResponse(arrive(request, sociallogin))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, exception: Exception | None = None, **details: Any
    ) -> None:
        raise ImmediateHttpResponse(failed(request, exception))
