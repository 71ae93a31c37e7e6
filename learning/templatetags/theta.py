from collections.abc import Sequence
from typing import Any

from django import template
from django.http import HttpRequest

from annotations.corpus.models import Summary
from learning.theta.explaining import explain_summary, models_to_explain
from learning.theta.overview import overview_of
from summarizers.errors import InputError

register = template.Library()
register.simple_tag(overview_of, name="theta_overview")


@register.simple_tag
def theta_reasons(request: HttpRequest, summary: Summary) -> dict[str, Any] | None:
    """By the model asked for, or else the one closest to this summary."""
    offered = models_to_explain(request.user, summary)
    if not offered or summary.text is None:
        return None
    model = next((each for each in offered if each.name == request.GET.get("theta")), offered[0])
    try:
        return {"models": offered, "model": model, "found": explain_summary(model, summary)}
    except InputError as error:
        return {"models": offered, "model": model, "refusal": str(error)}


@register.inclusion_tag("learning/theta/points.html")
def theta_points(features: Sequence[Any], most: int) -> dict[str, Any]:
    """The first features' points as bars to either side of zero, and the sum of the rest."""
    shown, rest = features[:most], features[most:]
    points = [0.0, *(each.points for each in shown)]
    scale = 100 / (max(points) - min(points) or 1)
    bars = [
        {
            "of": each,
            "start": f"{(min(each.points, 0) - min(points)) * scale:.1f}",
            "width": f"{abs(each.points) * scale:.1f}",
        }
        for each in shown
    ]
    return {"bars": bars, "rest": len(rest), "rest_points": sum(each.points for each in rest)}


@register.filter
def percent(share: float) -> str:
    return f"{share:.1%}"


@register.filter
def signed(points: float) -> str:
    return f"{points:+z.1f}".replace("-", "−")


@register.filter
def three_figures(value: float) -> str:
    return f"{value:z,.0f}" if abs(value) >= 100 else f"{round(value, 4):z.3g}"
