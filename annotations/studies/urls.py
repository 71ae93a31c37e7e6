from django.urls import path

from annotations.studies.desk import views as desk

pages = [
    path("desk/<str:name>/", desk.desk, name="desk"),
]
api = [
    path("studies/<str:name>/next/", desk.NextView.as_view(), name="study-next"),
    path("studies/<str:name>/desk/", desk.DeskView.as_view(), name="study-desk"),
    path("studies/<str:name>/consent/", desk.ConsentView.as_view(), name="study-consent"),
    path("studies/<str:name>/join/", desk.JoinView.as_view(), name="study-join"),
    path("assignments/<uuid:id>/", desk.AssignmentView.as_view(), name="assignment"),
]
