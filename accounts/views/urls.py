"""Only these of allauth's routes exist: no sign-up, and nothing that needs mail."""

from allauth.account import views as allauth
from django.urls import path

from accounts.views.signing_in import ChangePassword, sign_in_by_link

urlpatterns = [
    path("sign-in/", allauth.login, name="account_login"),
    path("sign-in/<str:secret>/", sign_in_by_link, name="sign_in_link"),
    path("sign-out/", allauth.logout, name="account_logout"),
    path("account/inactive/", allauth.account_inactive, name="account_inactive"),
    path("account/password/", ChangePassword.as_view(), name="account_change_password"),
    path("account/password/set/", allauth.password_set, name="account_set_password"),
]
