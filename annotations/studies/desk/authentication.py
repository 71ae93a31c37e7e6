"""Annotators have no accounts: the token in their link is all that they show."""

from typing import Any
from uuid import UUID

from django.contrib.auth.models import AnonymousUser
from django.http import Http404
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.views import APIView

from annotations.accounts.limits import count_bad_secret
from annotations.accounts.secrets import hash_secret
from annotations.studies.models import Assignment, Participant


class AnnotatorAuthentication(TokenAuthentication):
    """`request.auth` becomes the annotator's parts in the studies that the link opens."""

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        try:
            return super().authenticate(request)
        except AuthenticationFailed:
            count_bad_secret(request)
            raise

    def authenticate_credentials(self, key: str) -> tuple[Any, Any]:
        found = Participant.objects.filter(token_hash=hash_secret(key), revoked_at=None)
        if participants := list(found.select_related("study")):
            return AnonymousUser(), participants
        raise AuthenticationFailed("This link does not work. Ask the researcher for a new one.")


class AnnotatorScheme(OpenApiAuthenticationExtension):
    target_class = AnnotatorAuthentication
    name = "annotator"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {
            "type": "apiKey",
            "in": "header",
            "name": "Authorization",
            "description": "`Token …`, with the token from an annotator's link.",
        }


class HasLink(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return bool(request.auth)


class AnnotatorView(APIView):
    authentication_classes = [AnnotatorAuthentication]
    permission_classes = [HasLink]

    def participant(self, study_name: str) -> Participant:
        for participant in self._participants():
            if participant.study.name == study_name:
                return participant
        raise Http404("This link is not for that study.")

    def assignment(self, key: UUID | str) -> Assignment:
        own = {participant.pk: participant for participant in self._participants()}
        found = Assignment.objects.filter(key=key).select_related("topic", "task").first()
        if found is None or found.participant_id not in own:
            raise Http404("There is no such assignment.")
        found.participant = own[found.participant_id]
        found.study = found.participant.study
        return found

    def finalize_response(self, *args: Any, **kwargs: Any) -> Any:
        response = super().finalize_response(*args, **kwargs)
        response["Cache-Control"] = "no-store"
        return response

    def _participants(self) -> list[Participant]:
        return self.request.auth  # type: ignore[return-value]
