"""What the pages of one study share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.studies.models import Study
from summarizers.errors import InputError


def study_page(request: HttpRequest, study: Study, template: str, **context: Any) -> HttpResponse:
    context |= {"study": study, "collection": study.collection}
    return render(request, f"annotations/studies/{template}", context)


@contextmanager
def refusals_shown(request: HttpRequest) -> Iterator[None]:
    """For a button with no form of its own to show a rule's refusal on."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
