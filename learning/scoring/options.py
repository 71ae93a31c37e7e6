"""The options that `score` and `evaluate` share."""

from collections.abc import Mapping
from typing import Any

from django.core.management.base import CommandParser

from annotations.commands import add_json_option, add_set_option, comma_list, settings_from


def add_scoring_options(parser: CommandParser) -> None:
    parser.add_argument("collection")
    parser.add_argument(
        "--with",
        dest="metric",
        required=True,
        metavar="MODEL|METRIC",
        help="a trained model, rouge-1 to rouge-4, rouge-l, rouge-w, rouge-su4, js-2, s3, length, "
        "a pyramid score, a baseline's objective, or a model-made criterion",
    )
    parser.add_argument("--study", action="extend", type=comma_list, default=[], help="only these")
    parser.add_argument(
        "--references", action="store_true", help="include the references, each against the others"
    )
    add_set_option(parser)
    add_json_option(parser)


def scoring_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "metric": options["metric"],
        "settings": settings_from(options["pairs"]),
        "studies": options["study"],
        "references": options["references"],
    }
