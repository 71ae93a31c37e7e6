from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotations.commands import SumloopCommand, add_json_option, settings_from
from annotations.formats.importing import checked
from annotations.formats.options import DATE_ORDERS, DECIMAL_MARKS, ORIGINS, Options
from annotations.formats.progress import progress_bar
from annotations.formats.readers.recognising import FORMATS
from annotations.formats.report import Report
from summarizers.errors import InputError

_PLAIN = ("format", "encoding", "study", "origin", "criterion", "system", "language", "decimal")


class Command(SumloopCommand):
    help = "Import a file, a folder or a zip into a collection: all of it, or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("path", type=Path, metavar="PATH")
        add("--collection", required=True, help="created if it is new")
        add("--format", help=f"{', '.join(FORMATS)} (default: recognised for each file)")
        add("--encoding", help="default: UTF-8, UTF-16 or Windows-1252, as detected")
        add("--dry-run", action="store_true", help="show what would be stored, and store nothing")
        add("--replace", action="store_true", help="let new values replace stored ones")
        add("--study", help="the study to put judgments in (default: COLLECTION-imported)")
        add("--origin", choices=ORIGINS, help="model marks the values as model-made")
        add(
            "--column",
            action="append",
            default=[],
            metavar="NAME=ROLE",
            help="say which column is which, such as grader=annotator; repeat for more",
        )
        add(
            "--scale",
            action="append",
            default=[],
            metavar="CRITERION=1-5",
            help="declare a scale, which is then enforced; repeat for more",
        )
        add("--criterion", help="the criterion of a table that names none")
        add("--system", help="the system of a table that names none")
        add("--language", help="the language of new topics that name none (default: en)")
        add("--budget", type=int, help="the budget in words of new topics that have none")
        add("--decimal", choices=DECIMAL_MARKS, help="the decimal mark, where it is ambiguous")
        add("--dates", choices=DATE_ORDERS, help="the order in dates, where it is ambiguous")
        add_json_option(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        options = Options(
            **{name: given[name] or "" for name in (*_PLAIN, "dates")},
            budget=given["budget"],
            replace=given["replace"],
            columns=settings_from(given["column"]),
            scales=settings_from(given["scale"]),
        )
        with (
            progress_bar() as progress,
            checked(Path(given["path"]), given["collection"], options, progress) as batch,
        ):
            batch.store(dry_run=given["dry_run"])
        report = batch.report
        if given["json"]:
            self.write_json(report.as_json())
        elif given["dry_run"]:
            self._show_preview(report)
        if report.problems:
            raise InputError(str(report.problems))
        if not given["json"]:
            self.stdout.write(report.message)
            for note in report.notes:
                self.say(note)

    def _show_preview(self, report: Report) -> None:
        for reading in report.readings:
            more = reading.count - len(reading.files)
            files = ", ".join(reading.files) + (f" and {more:,} more" if more else "")
            encodings = f" ({', '.join(reading.encodings)})" if reading.encodings else ""
            self.stdout.write(f"Read as {reading.format}{encodings}: {files}")
        for table in report.tables:
            self.stdout.write(f"\n{table.name}")
            rows = [
                (
                    each.name,
                    each.role,
                    " | ".join(" ".join(text.split())[:24] for text in each.examples),
                )
                for each in table.columns
            ]
            self.write_table(("column", "role", "first values"), rows)
        self.stdout.write("")
