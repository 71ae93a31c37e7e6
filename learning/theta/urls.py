from django.urls import URLPattern, path

from learning.theta import api as endpoints

pages: list[URLPattern] = []
api = [
    path("models/<str:name>/theta/", endpoints.ThetaOverview.as_view(), name="api-theta"),
    path(
        "models/<str:name>/explanations/<int:summary>/",
        endpoints.SummaryExplanation.as_view(),
        name="api-explanation",
    ),
]
