"""The little SQL that lets a million rows be checked and stored without leaving the database."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model


def execute(sql: str, params: Sequence[Any] = ()) -> int:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.rowcount


def select(sql: str, params: Sequence[Any] = ()) -> Iterator[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        while rows := cursor.fetchmany(1000):
            yield from rows


def table_of(model: type[Model]) -> str:
    return connection.ops.quote_name(model._meta.db_table)


def refresh_statistics(*models: type[Model]) -> None:
    """PostgreSQL plans by what tables held when it last looked, and may scan one for every row."""
    if connection.vendor == "postgresql":
        execute(f"ANALYZE (SKIP_LOCKED) {', '.join(map(table_of, models))}")


def insert_from(model: type[Model], source: str, computed: Mapping[str, str], **fixed: Any) -> int:
    """INSERT … SELECT … FROM `source`. Columns neither computed nor fixed take their defaults."""
    columns, expressions, params = [], [], []
    for field in model._meta.concrete_fields:
        if field.primary_key:
            continue
        columns.append(connection.ops.quote_name(field.attname))
        expressions.append(computed.get(field.attname, "%s"))
        if field.attname not in computed:
            value = fixed[field.attname] if field.attname in fixed else field.get_default()
            params.append(field.get_db_prep_save(value, connection))
    return execute(
        f"INSERT INTO {table_of(model)} ({', '.join(columns)}) "
        f"SELECT {', '.join(expressions)} FROM {source}",
        params,
    )
