"""Queries whose SQL is written once, for the calls that annotators make at every click.

The ORM takes about ten times as long to build one of these queries as the database to answer it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.db.models import Model, QuerySet, Value

Row = TypeVar("Row", bound=Model)


class Slot(Value):
    """Stands for the argument at this position while a query is built."""

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


def prepared(build: Callable[..., QuerySet[Row]]) -> Callable[..., list[Row]]:
    """Make a function that builds a query into one that returns its rows, read afresh each time.

    Call it with whole numbers and strings. `build` sees only slots, so it can do nothing but filter
    by them. Whatever else it uses is fixed at the first call, and it cannot use `select_related`.
    """

    @cache
    def compiled(arguments: int) -> tuple[type[Row], str, tuple[Any, ...]]:
        rows = build(*map(Slot, range(arguments)))
        return rows.model, *rows.query.sql_with_params()

    def fetch(*values: int | str) -> list[Row]:
        model, sql, parameters = compiled(len(values))
        filled = [values[each.value] if isinstance(each, Slot) else each for each in parameters]
        return list(model._default_manager.raw(sql, filled))

    return fetch
