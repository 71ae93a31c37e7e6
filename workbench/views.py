from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from jobs.models import Worker


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """Annotators need only the database, so a missing worker or broker is no reason to fail."""
    try:
        workers = Worker.objects.serving().count()
    except DatabaseError:
        return JsonResponse({"database": "down"}, status=503)
    return JsonResponse({"database": "up", "workers": workers})


@login_not_required
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_describe_api(), json_dumps_params={"indent": 1})


@cache
def _describe_api() -> dict[str, Any]:
    from drf_spectacular.generators import SchemaGenerator

    return SchemaGenerator().get_schema(public=True)
