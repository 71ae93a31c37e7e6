from typing import Any, cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, permissions
from rest_framework.response import Response

from annotations.accounts import people, serializers
from annotations.accounts.models import Token
from annotations.accounts.tokens import create_token, revoke_token


class IsAdministrator(permissions.BasePermission):
    message = "Only an administrator can do that."

    def has_permission(self, request: Any, view: Any) -> bool:
        return request.user.is_superuser


class OwnAccount(generics.RetrieveAPIView):
    """Who you are."""

    serializer_class = serializers.AccountSerializer

    def get_object(self) -> Any:
        return self.request.user


class OwnPassword(generics.GenericAPIView):
    serializer_class = serializers.PasswordChangeSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Any) -> Response:
        """Change your password. That ends your sessions, and leaves your tokens as they are."""
        given = _valid(self, request)
        people.change_password(request.user, given["old_password"], given["new_password"])
        return Response(status=204)


class OwnTokens(generics.GenericAPIView):
    queryset = Token.objects.none()
    serializer_class = serializers.TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return Token.objects.filter(user=cast(User, self.request.user))


class TokenList(OwnTokens, generics.ListAPIView):
    """Your API tokens."""

    @extend_schema(responses={201: serializers.NewTokenSerializer})
    def post(self, request: Any) -> Response:
        """Make a token. Only its hash is stored."""
        token, secret = create_token(request.user, _valid(self, request)["name"], user=request.user)
        return Response({**self.get_serializer(token).data, "token": secret}, status=201)


class TokenRevoke(OwnTokens, generics.DestroyAPIView):
    """Revoke one of your tokens."""

    def perform_destroy(self, token: Token) -> None:
        revoke_token(token, user=self.request.user)


class AllAccounts(generics.GenericAPIView):
    queryset = User.objects.order_by("username")
    serializer_class: Any = serializers.AccountSerializer
    permission_classes = [IsAdministrator]


class AccountList(AllAccounts, generics.ListAPIView):
    """Every account. For administrators."""

    filterset_fields = ["username", "is_active"]

    @extend_schema(responses={201: serializers.NewAccountSerializer})
    def post(self, request: Any) -> Response:
        """Add an account, with a made-up first password."""
        given = _valid(self, request)
        account, password = people.create_account(
            given["username"], superuser=given["is_superuser"], user=request.user
        )
        return Response({**self.get_serializer(account).data, "password": password}, status=201)


class AccountChange(AllAccounts):
    serializer_class = serializers.AccountChangeSerializer

    @extend_schema(responses=serializers.AccountSerializer)
    def patch(self, request: Any, pk: int) -> Response:
        """Disable an account, or enable it again."""
        account = self.get_object()
        people.set_active(account, _valid(self, request)["is_active"], user=request.user)
        return Response(serializers.AccountSerializer(account).data)


class AccountReset(AllAccounts):
    @extend_schema(request=None, responses=serializers.NewAccountSerializer)
    def post(self, request: Any, pk: int) -> Response:
        """Give an account a new, made-up password."""
        account = self.get_object()
        password = people.reset_password(account, user=request.user)
        return Response({**self.get_serializer(account).data, "password": password})


def _valid(view: generics.GenericAPIView, request: Any) -> dict[str, Any]:
    given = view.get_serializer(data=request.data)
    given.is_valid(raise_exception=True)
    return given.validated_data
