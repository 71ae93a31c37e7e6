from typing import Any

from rest_framework import serializers

from learning.scoring.models import Measurement


class ScoreOrderSerializer(serializers.Serializer[Any]):
    metric = serializers.CharField(help_text="A metric, a model, or a model-made criterion.")
    settings = serializers.DictField(default=dict, help_text='Such as {"limit": "none"}.')
    studies = serializers.ListField(child=serializers.CharField(), default=list)
    references = serializers.BooleanField(default=False, help_text="Score the references too.")


class EvaluationOrderSerializer(ScoreOrderSerializer):
    criterion = serializers.CharField()
    against = serializers.CharField(default="", allow_blank=True, help_text="A second metric.")
    against_settings = serializers.DictField(default=dict)
    folds = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        help_text="A number of folds, or `loo` to leave one topic out.",
    )
    resamples = serializers.IntegerField(default=1000)
    seed = serializers.IntegerField(default=0)


class MeasurementSerializer(serializers.ModelSerializer[Measurement]):
    collection = serializers.CharField(source="collection.name")
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Measurement
        fields = ["id", "collection", "kind", "title", "page", "created_at", "result"]


class ScoreSerializer(serializers.Serializer[Any]):
    topic = serializers.CharField()
    system = serializers.CharField()
    value = serializers.FloatField(allow_null=True, help_text="For ROUGE, recall.")
    precision = serializers.FloatField(required=False)
    f = serializers.FloatField(required=False)
    human = serializers.FloatField(required=False, help_text="In an evaluation, people's value.")


class SummaryScoreSerializer(ScoreSerializer):
    metric = serializers.CharField()
    signature = serializers.CharField()
