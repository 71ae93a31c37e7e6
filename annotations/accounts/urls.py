from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, path

from annotations.accounts.signing_in import SignIn

pages = [
    path("sign-in/", SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(next_page="sign-in"), name="sign-out"),
]
api: list[URLPattern] = []
