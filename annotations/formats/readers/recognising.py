"""Telling each file's format, and handing it to its reader."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from annotations.corpus.lookup import listing
from annotations.formats.files import InputFile
from annotations.formats.readers import bundle, table
from annotations.formats.readers.context import Context
from annotations.formats.records import Record
from annotations.formats.report import Reading
from summarizers.errors import InputError

FORMATS = ("bundle", "table")


def read_files(files: Sequence[InputFile], context: Context) -> Iterator[Record]:
    for file in files:
        with context.problems.at(file.at()):
            if bundle.recognise(file):
                yield from bundle.read(file, context)
            elif table.recognise(file, context):
                yield from table.read(file, context)
