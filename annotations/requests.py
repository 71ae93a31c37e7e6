from typing import Any

from rest_framework.serializers import Serializer


def validated(serializer: type[Serializer[Any]], data: Any, **options: Any) -> dict[str, Any]:
    """The request's fields, or a 400 that names what is wrong with each."""
    parsed = serializer(data=data, **options)
    parsed.is_valid(raise_exception=True)
    return dict(parsed.validated_data)
