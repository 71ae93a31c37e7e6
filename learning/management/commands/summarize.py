import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotations.commands import (
    SumloopCommand,
    add_json_option,
    add_set_option,
    check_writable,
    comma_list,
    settings_from,
)
from annotations.corpus.lookup import find_collection
from annotations.corpus.models import Summary
from jobs.following import follow
from jobs.models import Job
from learning.summarizing.api import ChoiceCheckSerializer
from learning.summarizing.checking import check_choices
from learning.summarizing.orders import Order, start_summarizing
from summarizers.registry import BASELINES


class Command(SumloopCommand):
    help = "Summarize a collection's topics, and store the summaries as a system."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument(
            "--with", dest="method", required=True, help=f"a model, or {', '.join(BASELINES)}"
        )
        parser.add_argument(
            "--as", dest="system", default="", help="the system's name (default: as --with)"
        )
        parser.add_argument("--out", type=Path, metavar="F.jsonl", help="write them here too")
        parser.add_argument(
            "--from",
            dest="chosen_from",
            type=comma_list,
            default=[],
            metavar="A,B",
            help="choose the best of these systems' summaries instead of extracting",
        )
        parser.add_argument("--topics", type=comma_list, default=[], metavar="T1,T2")
        parser.add_argument("--seed", type=int, default=0)
        add_set_option(parser)
        add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        collection, out = find_collection(options["collection"]), options["out"]
        order = Order(
            method=options["method"],
            system=options["system"],
            settings=settings_from(options["pairs"]),
            seed=options["seed"],
            chosen_from=options["chosen_from"],
            topics=options["topics"],
        )
        if out:
            check_writable(out)
        job = follow(start_summarizing(collection, order, must_store=bool(order.system or not out)))
        records = _records(job)
        if out:
            lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            out.write_text("".join(lines), encoding="utf-8")
        system = collection.systems.filter(name=order.system_name).first()
        checks = check_choices(system) if system and "unstored" not in job.result else []
        if options["json"]:
            checked = ChoiceCheckSerializer(checks, many=True).data
            message = job.result["message"]
            self.write_json({"message": message, "summaries": records, "checks": checked})
        else:
            self.stdout.write(job.result["message"] + (f" Wrote {out}." if out else ""))
            for check in checks:
                self.stdout.write(check.verdict)


def _records(job: Job) -> list[dict[str, str]]:
    system = job.result["system"]
    stored = Summary.objects.filter(topic__collection=job.scope, system__name=system)
    wanted = set(job.params["topics"])
    texts = job.result.get("unstored") or {
        name: text
        for topic, name, text in stored.values_list("topic", "topic__name", "text")
        if topic in wanted
    }
    return [{"topic": topic, "system": system, "text": texts[topic]} for topic in sorted(texts)]
