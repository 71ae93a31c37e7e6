from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from annotations import urls as annotation_urls
from jobs import urls as job_urls
from learning import urls as learning_urls

_APPS = (learning_urls, annotation_urls, job_urls)

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="workbench/sign_in.html"), name="sign-in"),
    path("sign-out/", LogoutView.as_view(next_page="sign-in"), name="sign-out"),
    path("api/v1/", include([route for app in _APPS for route in app.api])),
    *(route for app in _APPS for route in app.pages),
]
