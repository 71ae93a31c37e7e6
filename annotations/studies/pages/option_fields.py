"""A form field for each of a study's options, in the sections that the form shows."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms


def _field(kind: type[forms.Field], label: str, hint: str = "", **more: Any) -> Callable[[], Any]:
    return partial(kind, label=label, help_text=hint, required=False, **more)


_tick = partial(_field, forms.BooleanField)
_count = partial(_field, forms.IntegerField, min_value=1)
_share = partial(_field, forms.FloatField, min_value=0, max_value=1)
_prose = partial(_field, forms.CharField, widget=forms.Textarea({"rows": 5, "dir": "auto"}))
_DISPLAYS = [("typed", "As typed"), ("markdown", "As Markdown"), ("plain", "With markup stripped")]

SECTIONS = {
    "What annotators read": {
        "title": _field(forms.CharField, "Title"),
        "guidelines": _prose("Guidelines", "Markdown. Shown first, and under Help."),
        "consent": _prose("Consent", "Markdown. If given, nobody works until they agree to it."),
        "display": _field(forms.ChoiceField, "Show all summaries", choices=_DISPLAYS),
        "sources": _tick("Show the source documents"),
        "references": _tick("Show the references"),
    },
    "What they can answer": {
        "comments": _tick("Allow comments"),
        "skipping": _tick("Allow skipping a page, with a reason"),
        "ties": _tick("Allow ties in pairs and rankings"),
        "sentences": _tick("Ask whether each sentence is supported"),
        "spans": _tick("Let them mark words as unsupported, repeated or unclear"),
        "span_at_or_below": _field(forms.FloatField, "Require such a mark for ratings up to"),
        "settings": _field(
            forms.CharField,
            "Pyramid settings",
            "Only for pyramid kinds, such as task=build, or scus=16 source=list.",
        ),
    },
    "Handing out work": {
        "page_size": _count(
            "Summaries on a page",
            "Blank for a whole topic in Likert, 7 in ranking, 4 in best-worst.",
        ),
        "appearances": _count(
            "Comparisons for each summary", "Blank for all pairs, 2 rankings or 4 best-worst sets."
        ),
        "lease_minutes": _field(
            forms.FloatField, "Lease in minutes", "A page left this long can go to someone else."
        ),
        "cap": _count("Most pages for one annotator"),
        "paid_pages": _count(
            "Pages for each paid participant",
            "The open link admits someone only if this many can be reserved.",
        ),
    },
    "Quality control": {
        "checks": _share("Share of pages with an attention check", "0.2 is one page in five."),
        "repeats": _share("Share of pages that are repeated"),
        "pass_mark": _share(
            "Pass mark", "The share of checks or qualification answers to get right."
        ),
        "min_seconds": _field(forms.FloatField, "Doubt anyone faster than, in seconds a summary"),
        "disagreement": _share("Queue ratings that differ by this share of the scale"),
    },
}
