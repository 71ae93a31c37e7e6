"""A study's annotators through REST: links, quality control, adjudication and payment."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.access import require_owner
from annotations.accounts.addresses import site_url
from annotations.requests import validated
from annotations.studies import adjudication, excluding, invites, recruiting
from annotations.studies import serializers as shapes
from annotations.studies.lookup import find_participant, study_for
from annotations.studies.payments import payment_sheet
from annotations.studies.quality import annotator_records


class InvitesSerializer(serializers.Serializer):
    count = serializers.IntegerField(default=1, write_only=True)
    annotators = shapes.InviteSerializer(many=True, read_only=True)


class AnnotatorActionSerializer(serializers.Serializer):
    annotator = serializers.CharField()
    action = serializers.ChoiceField(["exclude", "reinstate", "revoke", "relink"])
    reason = serializers.CharField(default="", allow_blank=True, max_length=10_000)


class OpenLinkSerializer(serializers.Serializer):
    link = serializers.CharField(read_only=True, required=False)
    codes = serializers.DictField(child=serializers.CharField(), default=dict)


class DoubtfulSerializer(serializers.Serializer):
    doubtful = serializers.BooleanField(default=False)


class SettledSerializer(serializers.Serializer):
    settled = serializers.BooleanField(default=False)


class Invites(APIView):
    @extend_schema(request=InvitesSerializer, responses={201: InvitesSerializer})
    def post(self, request: Request, name: str) -> Response:
        """New personal links. They cannot be read again."""
        study = study_for(request.user, name)
        made = invites.invite(
            study, validated(InvitesSerializer, request.data)["count"], site_url(request)
        )
        return Response(InvitesSerializer({"annotators": made}).data, status=201)


class Annotators(generics.GenericAPIView):
    filter_backends = ()

    @extend_schema(
        parameters=[DoubtfulSerializer], responses=shapes.AnnotatorRecordSerializer(many=True)
    )
    def get(self, request: Request, name: str) -> Response:
        """Each annotator's work, the doubtful first."""
        records = annotator_records(study_for(request.user, name))
        if _flag(DoubtfulSerializer, request):
            records = [record for record in records if record.doubts]
        listed = shapes.AnnotatorRecordSerializer(self.paginate_queryset(records), many=True)
        return self.get_paginated_response(listed.data)

    @extend_schema(
        request=AnnotatorActionSerializer, responses={200: shapes.InviteSerializer, 204: None}
    )
    def post(self, request: Request, name: str) -> Response:
        """Exclude or reinstate an annotator, revoke their link, or (`relink`) get a new one."""
        study = study_for(request.user, name)
        given = validated(AnnotatorActionSerializer, request.data)
        participant = find_participant(study, given["annotator"])
        match given["action"]:
            case "exclude":
                excluding.exclude(participant, given["reason"], user=request.user)
            case "reinstate":
                excluding.reinstate(participant, user=request.user)
            case "revoke":
                invites.revoke(participant)
            case "relink":
                made = invites.renew_link(participant, site_url(request))
                return Response(shapes.InviteSerializer(made).data)
        return Response(status=204)


class OpenLink(APIView):
    @extend_schema(request=OpenLinkSerializer, responses={201: OpenLinkSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Make the open link for Prolific, in place of any earlier one."""
        study = study_for(request.user, name)
        recruiting.set_codes(study, validated(OpenLinkSerializer, request.data)["codes"])
        link = recruiting.make_open_link(study, site_url(request))
        return Response({"link": link, "codes": study.codes}, status=201)

    @extend_schema(request=OpenLinkSerializer, responses=OpenLinkSerializer)
    def patch(self, request: Request, name: str) -> Response:
        """Change completion codes, and keep the link."""
        study = study_for(request.user, name)
        recruiting.set_codes(study, validated(OpenLinkSerializer, request.data).get("codes", {}))
        return Response({"codes": study.codes})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        recruiting.withdraw_open_link(study_for(request.user, name))
        return Response(status=204)


class Disagreements(generics.GenericAPIView):
    filter_backends = ()

    @extend_schema(
        parameters=[SettledSerializer], responses=shapes.DisagreementSerializer(many=True)
    )
    def get(self, request: Request, name: str) -> Response:
        """The adjudication queue."""
        study = study_for(request.user, name)
        queue = adjudication.queue(study, settled=_flag(SettledSerializer, request))
        found = adjudication.disagreements(study, self.paginate_queryset(queue) or [])
        return self.get_paginated_response(shapes.DisagreementSerializer(found, many=True).data)

    @extend_schema(request=shapes.RulingSerializer, responses=shapes.RulingSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Settle a rating with a `value`, or the comparison `shown` with its best `summary`."""
        study = study_for(request.user, name)
        given = validated(shapes.RulingSerializer, request.data)
        ruling = adjudication.adjudicate(study, summary=given.pop("summary_id"), **given)
        return Response(shapes.RulingSerializer(ruling).data)


class Payments(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, name: str) -> Response:
        """`payments`, a row for each annotator with their platform id. Only for an owner."""
        study = study_for(request.user, name)
        require_owner(request.user, study.collection)
        sheet = payment_sheet(study, user=request.user)
        rows = [dict(zip(sheet.headers, row, strict=True)) for row in sheet.rows]
        return Response({"payments": rows})


def _flag(shape: type[serializers.Serializer], request: Request) -> bool:
    query = shape(data=request.query_params)
    query.is_valid(raise_exception=True)
    return any(query.validated_data.values())
