from django.urls import path

from learning.trained import api as endpoints
from learning.trained import views

pages = [
    path("collections/<str:name>/train/", views.train, name="train"),
    path("models/", views.models, name="models"),
    path("models/<str:name>/", views.model, name="model"),
    path("models/<str:name>/judgments/", views.judgments, name="model-judgments"),
    path("models/<str:name>/file/", views.download, name="model-file"),
    path("models/<str:name>/delete/", views.delete, name="model-delete"),
]
api = [
    path("models/", endpoints.Models.as_view(), name="api-models"),
    path("model-files/", endpoints.ModelUploads.as_view(), name="api-model-uploads"),
    path("models/<str:name>/", endpoints.OneModel.as_view(), name="api-model"),
    path("models/<str:name>/file/", endpoints.ModelFile.as_view(), name="api-model-file"),
    path(
        "models/<str:name>/judgments/",
        endpoints.ModelJudgments.as_view(),
        name="api-model-judgments",
    ),
    path("models/<str:name>/rebuild/", endpoints.Rebuild.as_view(), name="api-model-rebuild"),
]
