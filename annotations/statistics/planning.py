"""Sizing a study from a pilot's judgments, or from stated defaults."""

from dataclasses import astuple, dataclass
from statistics import median
from typing import Any

from annotations.corpus.models import Collection
from annotations.statistics.maths.planning import (
    Goal,
    Option,
    Variances,
    default_variances,
    pilot_variances,
    size_study,
)
from annotations.statistics.queries import scope_from
from annotations.statistics.report import Report
from annotations.statistics.tables import Table
from annotations.studies.models import Assignment, Study
from summarizers.errors import InputError

RATERS = (1, 2, 3, 5)
FEWEST_TIMED_PAGES = 5
_PARTS = {"taste": "annotators' tastes", "summary": "the summaries themselves"}


@dataclass(frozen=True)
class Plan:
    goal: Goal
    variances: Variances
    options: list[Option]
    advice: str
    notes: list[str]

    @property
    def table(self) -> Table:
        headers = ["Raters", "Topics", "Annotators", "Ratings", "Hours", "Cost"]
        reasons = dict.fromkeys(option.reason for option in self.options if option.reason)
        rows = [
            [*astuple(each)[:4], each.hours, each.cost and round(each.cost)]
            for each in self.options
        ]
        return Table("Study sizes", headers, rows, " ".join(reasons), decimals=1)


def plan_in(collection: Collection | None, values: dict[str, Any]) -> Plan:
    """`values` are those of a PlanQuery. Naming a criterion or a study makes it the pilot."""
    scope = scope_from(values)
    if not scope.criterion and not scope.studies:
        return plan_study(None, **values)
    if collection is None:
        raise InputError("Name the collection that holds the pilot.")
    return plan_study(Report(collection, scope), **values)


def plan_study(
    pilot: Report | None, *, points: int = 5, seconds: float | None = None, **wanted: Any
) -> Plan:
    """`wanted` holds the fields of a Goal. `points` is the scale's, when there is no pilot."""
    if pilot is None:
        if not 2 <= points <= 1001:
            raise InputError("A scale has from 2 to 1,001 points.")
        variances, timed = default_variances(points - 1), None
        notes = [
            f"With no pilot, variances are those of Steen and Markert's (2021) crowd ratings of "
            f"coherence, scaled to {points} points. Your annotators may differ: run a small pilot."
        ]
    else:
        variances, notes = _from_pilot(pilot)
        timed = seconds_per_summary(pilot.chosen.studies)
    if seconds is None and timed:
        notes.append("The time for a summary is the pilot's median.")
    given = seconds if seconds is not None else timed or Goal.seconds
    goal = Goal(seconds=given, **wanted)
    options = [size_study(goal, variances, raters) for raters in RATERS]
    return Plan(goal, variances, options, _advice(goal, options), [*notes, _assumptions(goal)])


def _from_pilot(pilot: Report) -> tuple[Variances, list[str]]:
    chosen = pilot.chosen
    if not chosen.is_rated or not len(chosen):
        raise InputError(f"A pilot needs ratings, and there are none of {chosen.name} here.")
    variances, assumed = pilot_variances(chosen.ratings)
    notes = [f"The pilot is {chosen.pooled} A small pilot gives only a rough size."]
    notes += [
        f"The pilot cannot show how much of the noise comes from {_PARTS[part]}, so that share "
        "is taken from crowd ratings of coherence."
        for part in assumed
    ]
    return variances, notes


def seconds_per_summary(studies: list[Study]) -> float | None:
    pages = Assignment.objects.filter(
        study__in=studies,
        state=Assignment.State.DONE,
        purpose=Assignment.Purpose.WORK,
        seconds__gt=0,
    )
    times = [
        seconds / len(items) for seconds, items in pages.values_list("seconds", "items") if items
    ]
    return median(times) if len(times) >= FEWEST_TIMED_PAGES else None


def _advice(goal: Goal, options: list[Option]) -> str:
    possible = [option for option in options if option.ratings]
    if not possible:
        return options[0].reason or ""
    # Agreement can be measured only with two raters, and reviewers ask for it.
    best = min(possible, key=lambda option: (option.raters < 2, option.ratings))
    return (
        f"To find a difference of {goal.difference:g} with {goal.power:.0%} power, have "
        f"{best.topics:,} topics rated by {best.raters} of {best.annotators:,} annotators each: "
        f"{best.ratings:,} ratings, about {best.hours:,.1f} hours, at a cost of {best.cost:,.0f}."
    )


def _assumptions(goal: Goal) -> str:
    pairs = ", corrected for all their pairs" if goal.systems > 2 else ""
    load = "" if goal.annotators else f" and does at most {goal.topics_each} topics"
    return (
        f"This is for one final test at the 5% level among {goal.systems} systems{pairs}. Each "
        f"annotator rates every system on a topic{load}. A summary takes {goal.seconds:.0f} "
        f"seconds, and an hour costs {goal.hourly_pay:g}, before any platform's fee. One rater "
        "for a summary is cheapest, but gives no measure of agreement."
    )
