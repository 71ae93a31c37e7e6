from itertools import count
from typing import Any

from django.db.models import QuerySet

from annotations.names import MAX_NAME_LENGTH


def free_name(rows: QuerySet[Any], wanted: str) -> str:
    """A round never stops for a name that someone took: it adds a number."""
    wanted = wanted[-(MAX_NAME_LENGTH - 5) :].lstrip(".+-")
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if not rows.filter(name=name).exists())
