from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotations.commands import SumloopCommand, add_json_option, comma_list
from annotations.corpus.lookup import find_collection
from annotations.formats.exporting import FORMATS, export_to, record_export
from annotations.formats.progress import progress_bar
from annotations.formats.selection import select


class Command(SumloopCommand):
    help = "Write a collection's texts and judgments to a folder or a zip."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("collection", metavar="COLLECTION")
        add("--out", required=True, type=Path, metavar="DIR", help="a folder, or NAME.zip")
        add("--format", default="bundle", help=f"{', '.join(FORMATS)} (default: bundle)")
        several: dict[str, Any] = {"action": "extend", "type": comma_list, "default": []}
        add("--study", **several, help="only these studies; repeat, or separate by commas")
        add("--criterion", "--criteria", **several, help="only these criteria")
        add("--since", metavar="YYYY-MM-DD", help="only answers from this day on, in UTC")
        add("--until", metavar="YYYY-MM-DD", help="only answers up to and on this day")
        add("--no-sources", action="store_true", help="leave the documents out")
        add("--include-model", action="store_true", help="keep model-made values")
        add("--include-surplus", action="store_true", help="keep answers handed in too late")
        add_json_option(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        selection = select(
            find_collection(given["collection"]),
            studies=given["study"],
            criteria=given["criterion"],
            since=given["since"],
            until=given["until"],
            sources=not given["no_sources"],
            include_model=given["include_model"],
            include_surplus=given["include_surplus"],
        )
        with progress_bar() as progress:
            exported = export_to(Path(given["out"]), selection, given["format"], progress)
        record_export(selection, exported)
        if given["json"]:
            self.write_json({**asdict(exported), "out": str(given["out"])})
            return
        self.stdout.write(f"{exported.message} See {given['out']}")
        for note in exported.notes:
            self.say(note)
