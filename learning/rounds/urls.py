from django.urls import path

from learning.rounds import api as endpoints
from learning.rounds import views

pages = [
    path("", views.home, name="home"),
    path("collections/<str:name>/loop/", views.loop, name="loop"),
    path("collections/<str:name>/loop/settings/", views.settings, name="loop-settings"),
    path("collections/<str:name>/loop/rounds/", views.start, name="loop-round"),
    path("collections/<str:name>/loop/progress.<slug:suffix>", views.curve, name="loop-curve"),
]
api = [
    path("collections/<str:name>/loop/", endpoints.OneLoop.as_view(), name="api-loop"),
    path("collections/<str:name>/loop/rounds/", endpoints.Rounds.as_view(), name="api-rounds"),
]
