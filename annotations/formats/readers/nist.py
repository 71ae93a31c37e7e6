"""NIST's DUC archives: documents, topic statements, peers, models and tables, in any folders."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from annotations.formats.files import InputFile
from annotations.formats.readers import nist_sgml, nist_tables
from annotations.formats.readers.context import Context
from annotations.formats.readers.nist_names import is_human, is_topic, system_name, topic_name
from annotations.formats.records import DocumentRecord, Note, Record, SummaryRecord, TopicRecord
from summarizers.errors import InputError

# Topic, task, words, the assessor who chose the topic, and the system.
_SUMMARY = re.compile(r"([\w-]+)\.[A-Z]\.(\d{2,4})\.[A-Z]\.(\w{1,20})(\.txt)?", re.IGNORECASE)


def recognise(file: InputFile) -> bool:
    return bool(
        _summary_name(file)
        or nist_sgml.holds_documents(file)
        or nist_sgml.holds_statements(file)
        or nist_tables.is_header(file)
        or nist_tables.is_table(file)
        or _is_rouge_output(file)
    )


def _summary_name(file: InputFile) -> re.Match[str] | None:
    match = _SUMMARY.fullmatch(file.basename)
    return match if match and is_topic(match[1]) else None


def _is_rouge_output(file: InputFile) -> bool:
    return file.head.startswith("topic,system,left_out,metric,")


def read(files: Sequence[InputFile], context: Context) -> Iterator[Record]:
    headers = [file for file in files if nist_tables.is_header(file)]
    statements: list[TopicRecord] = []
    documents: list[DocumentRecord] = []
    topics = {}  # each with a place that names it
    for file in files:
        with context.problems.at(file.at()):
            for record in _read_file(file, headers, context):
                if isinstance(record, DocumentRecord | SummaryRecord):
                    topics[record.topic] = record.place
                if isinstance(record, DocumentRecord):
                    documents.append(record)
                elif isinstance(record, TopicRecord) and not record.budget:
                    statements.append(record)
                else:
                    yield record
    steps: dict[str, list[str]] = {}
    for topic in sorted(topics):
        steps.setdefault(topic.partition("-")[0], []).append(topic)
    for statement in statements:  # an update topic's statement holds for all its steps
        yield from (
            replace(statement, name=each) for each in steps.get(statement.name, [statement.name])
        )
    yield from sorted(documents, key=lambda each: (each.topic, each.date, each.name))
    for topic in {each.topic for each in documents if re.fullmatch(r"D\d+-[A-Z]", each.topic)}:
        story = steps[topic.partition("-")[0]]
        earlier = [each for each in story if "-" in each and each < topic]
        yield TopicRecord(topics[topic], topic, background=earlier)


def _read_file(file: InputFile, headers: Sequence[InputFile], context: Context) -> Iterator[Record]:
    if name := _summary_name(file):
        topic, system = topic_name(name[1]), system_name(name[3])
        text = "\n".join(filter(None, (" ".join(line.split()) for line in file.lines())))
        yield TopicRecord(file.at(), topic, budget=int(name[2]) or None)
        yield SummaryRecord(file.at(), topic, system, text, human=is_human(system))
    elif nist_sgml.holds_documents(file):
        yield from nist_sgml.read_documents(file)
    elif nist_sgml.holds_statements(file):
        yield from nist_sgml.read_statements(file)
    elif _is_rouge_output(file):
        yield Note(file.at(), "Left out: `sumloop score` computes ROUGE itself.")
    elif nist_tables.is_table(file):
        yield from nist_tables.read_table(
            file, headers, context.options.criterion, context.problems
        )
    elif file not in headers:
        raise InputError("This is none of NIST's documents, topics, summaries or tables.")
