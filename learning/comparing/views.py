from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from learning.comparing.api import ModelPairSerializer, compare_for
from summarizers.errors import InputError


def compare(request: HttpRequest) -> HttpResponse:
    asked = ModelPairSerializer(data=request.GET)
    if not asked.is_valid():
        return redirect("models")
    try:
        comparison = compare_for(request.user, **asked.validated_data)
    except InputError as error:
        raise Http404(str(error)) from error
    largest = max(
        (abs(w or 0) for row in comparison.weights for w in (row.first, row.second)), default=0
    )
    bars = [
        (row, [_bar(weight, largest) for weight in (row.first, row.second)])
        for row in comparison.weights
    ]
    context = {
        "comparison": comparison,
        "bars": bars,
        "sides": list(
            zip((comparison.first, comparison.second), comparison.summaries, strict=False)
        ),
    }
    return render(request, "learning/comparing/compare.html", context)


def _bar(weight: float | None, largest: float) -> dict[str, str]:
    """From the middle: rightwards for a weight above zero."""
    reach = 50 * (weight or 0) / (largest or 1)
    return {"x": f"{50 + min(reach, 0):.1f}%", "width": f"{abs(reach):.1f}%"}
