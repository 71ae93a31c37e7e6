from django.urls import path

from learning.scoring import api as endpoints
from learning.scoring import views

_FILE = "measurements/<int:pk>/files/<slug:part>.<slug:extension>"

pages = [
    path("collections/<str:name>/score/", views.score, name="score"),
    path("collections/<str:name>/evaluate/", views.evaluate, name="evaluate"),
    path("measurements/<int:pk>/", views.measurement, name="measurement"),
    path("measurements/<int:pk>/delete/", views.delete, name="measurement-delete"),
    path(_FILE, views.download, name="measurement-file"),
]
api = [
    path("collections/<str:name>/metrics/", endpoints.Metrics.as_view()),
    path("collections/<str:name>/score/", endpoints.Score.as_view()),
    path("collections/<str:name>/evaluate/", endpoints.Evaluate.as_view()),
    path("measurements/", endpoints.Measurements.as_view()),
    path("measurements/<int:pk>/", endpoints.OneMeasurement.as_view()),
    path("measurements/<int:pk>/scores/", endpoints.MeasurementScores.as_view()),
    path(_FILE, endpoints.MeasurementFile.as_view()),
    path("summaries/<int:pk>/scores/", endpoints.SummaryScores.as_view()),
]
