from django.urls import path

from learning.comparing.api import Compare
from learning.comparing.views import compare

pages = [path("model-comparison/", compare, name="compare")]
api = [path("model-comparison/", Compare.as_view(), name="api-compare")]
