"""SacreROUGE's JSON Lines of summaries and of metrics."""

from collections.abc import Iterator
from typing import Any

from annotations.formats import jsonfiles
from annotations.formats.files import InputFile
from annotations.formats.problems import Place
from annotations.formats.readers import values
from annotations.formats.readers.context import Context
from annotations.formats.readers.fields import Fields, as_text
from annotations.formats.records import DocumentRecord, JudgmentRecord, Record, SummaryRecord


def recognise(file: InputFile) -> bool:
    keys = {"instance_id", "summarizer_id", "summarizer_type"}
    return file.suffix in jsonfiles.SUFFIXES and keys <= jsonfiles.first_record(file).keys()


def read(file: InputFile, context: Context) -> Iterator[Record]:
    for place, record in jsonfiles.json_records(file, context.problems):
        with context.problems.at(place):
            yield from _read_line(place, Fields(record))


def _read_line(place: Place, fields: Fields) -> Iterator[Record]:
    topic, system = fields.name("instance_id"), fields.name("summarizer_id")
    text = _text(Fields(fields.mapping("summary"))) if fields.has("summary") else None
    yield SummaryRecord(place, topic, system, text, fields.text("summarizer_type") == "reference")
    for number, each in enumerate(fields.objects("documents", "document"), start=1):
        yield DocumentRecord(place, topic, each.optional_name("id") or str(number), _text(each))
    for number, each in enumerate(fields.objects("references", "reference"), start=1):
        writer = each.optional_name("summarizer_id") or f"reference-{number}"
        yield SummaryRecord(place, topic, writer, _text(each), human=True)
    for criterion, value in _leaves(fields.mapping("metrics"), ""):
        given = values.number(as_text(value, criterion), criterion)
        yield JudgmentRecord(place, topic, system, {values.name(criterion, "metric"): given})


def _text(fields: Fields) -> str:
    return "\n".join(as_text(line, "text") for line in fields.items("text"))


def _leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{name}_{key}" if name else key)
    else:
        yield from ((name, each) for each in (value if isinstance(value, list) else [value]))
