from django.urls import URLPattern, path

from learning.supmmd import api as endpoints

pages: list[URLPattern] = []
api = [
    path("models/<str:name>/supmmd/", endpoints.SupMMDOverview.as_view(), name="api-supmmd"),
    path(
        "models/<str:name>/importance/<int:topic>/",
        endpoints.SentenceImportance.as_view(),
        name="api-importance",
    ),
]
