"""Signing in by link, and choosing a password. The rest is django-allauth's."""

import time

from allauth.account.forms import ChangePasswordForm, SetPasswordForm
from allauth.account.views import PasswordChangeView
from django.conf import settings
from django.contrib.auth import login
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.errors import Unauthenticated
from accounts.services.links import redeem_sign_in_link

LINK_USED_AT = "link_used_at"
SECONDS_TO_RESET = 15 * 60


@never_cache
@require_safe
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method == "HEAD":
        # Link checkers ask before the person does.
        return HttpResponse()
    try:
        user = redeem_sign_in_link(secret)
    except Unauthenticated:
        return render(request, "account/link_used.html", status=410)
    login(request, user)
    request.session[LINK_USED_AT] = time.time()
    return redirect(settings.LOGIN_REDIRECT_URL)


class ChangePassword(PasswordChangeView):
    """A fresh link stands in for the old password: with no mail, it is how a forgotten one is reset."""

    def get_form_class(self) -> type[Form]:
        fresh = time.time() - self.request.session.get(LINK_USED_AT, 0) < SECONDS_TO_RESET
        return SetPasswordForm if fresh else ChangePasswordForm
