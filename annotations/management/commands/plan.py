from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from annotations.commands import SumloopCommand, add_json_option, comma_list
from annotations.corpus.lookup import find_collection
from annotations.statistics.scope import PLANNED_KINDS

GOAL = {
    "systems": (int, "how many will be compared (2)"),
    "power": (float, "the chance of finding the difference (0.8)"),
    "annotators": (int, "the size of a fixed team"),
    "topics_each": (int, "for one annotator, with no fixed team (10)"),
    "seconds": (float, "to judge one summary (the pilot's, or 60)"),
    "hourly_pay": (float, "in your currency (15)"),
    "points": (int, "of the scale, with no pilot (5)"),
}


class Command(SumloopCommand):
    help = "Say how many topics, raters and hours a study needs, and what it will cost."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("collection", nargs="?", help="that holds a pilot; without one, defaults are used")
        add(
            "--difference",
            type=float,
            required=True,
            help="the smallest that matters: in points, or as a share of wins above one half",
        )
        add("--kind", choices=PLANNED_KINDS, help="of study (the pilot's, or likert)")
        add("--criterion", help="the pilot's")
        add("--study", type=comma_list, action="extend", help="limit the pilot to this study")
        for name, (kind, text) in GOAL.items():
            add(f"--{name.replace('_', '-')}", type=kind, help=text)
        add_json_option(parser)

    def handle(self, **options: Any) -> None:
        from annotations.statistics.planning import plan_in

        collection = find_collection(options["collection"]) if options["collection"] else None
        keys = ["difference", "kind", "criterion", "study", *GOAL]
        plan = plan_in(collection, {key: options[key] for key in keys if options[key] is not None})
        if options["json"]:
            self.write_json(asdict(plan))
        else:
            parts = [plan.advice, plan.table.text(), plan.table.note, *plan.notes]
            self.stdout.write("\n\n".join(filter(None, parts)))
