"""The query strings that pages and the API share."""

from typing import Any

from rest_framework import serializers

from annotations.statistics.scope import KINDS, PLANNED_KINDS, Scope
from summarizers.errors import InputError


def _name(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text)


def _names(help_text: str) -> serializers.ListField:
    name = serializers.CharField(allow_blank=True, trim_whitespace=False)
    return serializers.ListField(child=name, required=False, help_text=help_text)


class Query(serializers.Serializer[Any]):
    @classmethod
    def read(cls, parameters: Any) -> dict[str, Any]:
        query = cls(data=parameters)
        if not query.is_valid():
            raise InputError(" ".join(f"{key}: {why[0]}" for key, why in query.errors.items()))
        return dict(query.validated_data)


class ReportQuery(Query):
    criterion = _name("May be left out when only one has been judged.")
    study = _names("Repeat to pool several. All by default.")
    system = _names("Repeat for each system to compare. All by default.")
    against = _name("Another study of the same summaries.")
    include_model = serializers.BooleanField(required=False, help_text="Count model-made values.")
    kind = serializers.ChoiceField(KINDS, required=False, help_text="Where there are both.")
    scale_version = serializers.IntegerField(required=False, help_text="The criterion's version.")
    looks = serializers.IntegerField(required=False, help_text="How many times you will test.")
    seed = serializers.IntegerField(required=False)


class PlanQuery(Query):
    difference = serializers.FloatField(
        help_text="The smallest that matters: in points, or as a share of wins above one half."
    )
    kind = serializers.ChoiceField(
        PLANNED_KINDS, required=False, help_text="The pilot's by default, or likert."
    )
    systems = serializers.IntegerField(required=False, help_text="2 by default.")
    power = serializers.FloatField(required=False, help_text="0.8 by default.")
    annotators = serializers.IntegerField(required=False, help_text="The size of a fixed team.")
    topics_each = serializers.IntegerField(required=False, help_text="With no fixed team: 10.")
    seconds = serializers.FloatField(required=False, help_text="For a summary: the pilot's, or 60.")
    hourly_pay = serializers.FloatField(required=False, help_text="15 by default.")
    points = serializers.IntegerField(required=False, help_text="Of the scale, with no pilot: 5.")
    criterion = _name("Take variances from the judgments of this criterion, as a pilot.")
    study = _names("Limit the pilot to these studies.")


def scope_from(values: dict[str, Any]) -> Scope:
    """Takes what it uses out of `values`."""
    studies, systems = (tuple(filter(None, values.pop(key, ()))) for key in ("study", "system"))
    keys = ("criterion", "against", "include_model", "kind", "looks", "seed")
    given = {key: values.pop(key) for key in keys if key in values}
    version = values.pop("scale_version", None)
    return Scope(studies=studies, systems=systems, version=version, **given)
