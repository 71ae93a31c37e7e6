from typing import Any

from django.core.management.base import CommandParser

from annotations.commands import SumloopCommand
from annotations.corpus.lookup import find_collection
from learning.scoring.options import add_scoring_options, scoring_fields
from learning.scoring.orders import ScoreOrder
from learning.scoring.presenting import systems_table
from learning.scoring.scoring import score


class Command(SumloopCommand):
    help = "Score every summary of a collection with a metric or a model."

    def add_arguments(self, parser: CommandParser) -> None:
        add_scoring_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        order = ScoreOrder(**scoring_fields(options))
        scores = score(find_collection(options["collection"]), order)
        result = {"metric": order.metric, **scores.describe()}
        for note in scores.notes:
            self.say(note)
        if options["json"]:
            self.write_json({**result, "scores": scores.rows})
        else:
            table = systems_table(result)
            self.stdout.write(f"{table.title}\n\n{table.text()}\n\n{table.note}")
