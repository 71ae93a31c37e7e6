from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.access import visible
from annotations.corpus.models import Summary
from learning.theta.explaining import explain_summary
from learning.theta.overview import overview_of
from learning.trained.lookup import model_for


class ThetaPartSerializer(serializers.Serializer[Any]):
    criterion = serializers.CharField()
    weight = serializers.FloatField()
    ridge = serializers.FloatField(help_text="The penalty, per example.")
    topics = serializers.IntegerField()
    rated = serializers.IntegerField(help_text="Summaries with a value; generated for rouge-2.")
    compared = serializers.IntegerField(help_text="Pairs that someone put in order.")


class HeldOutSerializer(serializers.Serializer[Any]):
    criterion = serializers.CharField()
    theta = serializers.FloatField(help_text="The share of pairs within a topic ordered rightly.")
    part = serializers.FloatField(help_text="The same for this criterion's part alone.")
    length = serializers.FloatField(help_text="The same for length alone.")
    low = serializers.FloatField(allow_null=True, help_text="95% interval of θ's lead over length.")
    high = serializers.FloatField(allow_null=True, help_text="Null with fewer than five topics.")
    pairs = serializers.IntegerField()
    topics = serializers.IntegerField()
    beats_length = serializers.BooleanField()
    verdict = serializers.CharField()


class NamedFeatureSerializer(serializers.Serializer[Any]):
    feature = serializers.CharField()
    description = serializers.CharField(source="label")


class FeatureWeightSerializer(NamedFeatureSerializer):
    points = serializers.FloatField(help_text="Of θ, for one standard deviation of the feature.")
    by_part = serializers.DictField(child=serializers.FloatField(), help_text="Before weighting.")


class ThetaOverviewSerializer(serializers.Serializer[Any]):
    preset = serializers.CharField()
    parts = ThetaPartSerializer(many=True)
    held_out = HeldOutSerializer(many=True)
    caveats = serializers.ListField(child=serializers.CharField(), help_text="Missing parts.")
    weights = FeatureWeightSerializer(many=True, help_text="The largest first.")


class PartScoreSerializer(serializers.Serializer[Any]):
    criterion = serializers.CharField()
    weight = serializers.FloatField()
    score = serializers.FloatField(help_text="The mean in training is 50; a deviation is 10.")
    typical = serializers.FloatField()


class ContributionSerializer(NamedFeatureSerializer):
    value = serializers.FloatField()
    typical = serializers.FloatField()
    points = serializers.FloatField(help_text="What it adds to θ, beside its typical value.")


class ExplanationSerializer(serializers.Serializer[Any]):
    score = serializers.FloatField()
    typical = serializers.FloatField(help_text="For the peers; with none, for the training data.")
    peers = serializers.IntegerField(help_text="The other systems' summaries of the topic.")
    parts = PartScoreSerializer(many=True)
    features = ContributionSerializer(many=True, help_text="The largest contribution first.")


class ThetaOverview(APIView):
    @extend_schema(responses=ThetaOverviewSerializer)
    def get(self, request: Request, name: str) -> Response:
        """A θ's parts, weights, and held-out accuracy beside that of length alone."""
        return Response(ThetaOverviewSerializer(overview_of(model_for(request.user, name))).data)


class SummaryExplanation(APIView):
    @extend_schema(responses=ExplanationSerializer)
    def get(self, request: Request, name: str, summary: int) -> Response:
        """Why a θ scores a summary as it does: each part, and each feature's points."""
        summaries = visible(request.user, Summary.objects.all(), "topic__collection")
        found = explain_summary(
            model_for(request.user, name), get_object_or_404(summaries, pk=summary)
        )
        return Response(ExplanationSerializer(found).data)
