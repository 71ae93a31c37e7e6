"""Choosing the judgments for one criterion, and turning their rows into plain arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from annotations.corpus.lookup import listing
from annotations.corpus.models import Collection
from annotations.judgments.models import Comparison, Criterion, Judgment, Origin, Placing
from annotations.statistics.charts import systems_picture
from annotations.statistics.drawing import Picture
from annotations.statistics.maths.ratings import Ratings, combine, encode, renumber
from annotations.statistics.maths.results import (
    Results,
    check_size,
    compare_ratings,
    compare_strengths,
)
from annotations.statistics.maths.strengths import Duels, duels_in, fit_strengths
from annotations.studies.models import Study
from summarizers.errors import InputError

INTERIM = (
    "A study is still collecting, so this is an interim look. Its p-values hold for one test at a "
    "size fixed beforehand: stopping when they look good finds differences that are not there."
)
_KEYS = ["id", "summary", "topic", "system", "annotator", "study", "criterion", "answer"]
_ROW = np.dtype([*((key, np.int64) for key in _KEYS), ("value", float), ("origin", "U1")])


@dataclass(frozen=True)
class Selection:
    collection: Collection
    name: str
    kind: str  # "ratings" or "comparisons"; a comparison gives a row for each summary's rank
    rows: np.ndarray  # primary keys, in the same order as `ratings`
    ratings: Ratings
    answers: QuerySet[Any]
    criteria: list[Criterion] = field(default_factory=list)  # the versions pooled, newest first
    studies: list[Study] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(np.unique(self.rows["answer"]))

    @property
    def criterion(self) -> Criterion | None:
        return self.criteria[0] if self.criteria else None

    @property
    def is_rated(self) -> bool:
        return self.kind == "ratings"

    @property
    def is_interim(self) -> bool:
        collecting = (Study.State.OPEN, Study.State.PAUSED)
        return any(study.state in collecting and not study.filled_at for study in self.studies)

    @property
    def model_made(self) -> int:
        return len(np.unique(self.rows["answer"][self.rows["origin"] == Origin.MODEL[0]]))

    @property
    def scale(self) -> tuple[float, float] | None:
        if self.criterion is None or not self.is_rated:
            return None
        return self.criterion.minimum, self.criterion.maximum

    @property
    def higher_is_better(self) -> bool:
        return not self.is_rated or all(each.higher_is_better for each in self.criteria)

    @property
    def measure(self) -> str:
        label = f"Mean {self.name}" if self.is_rated else f"Strength in {self.name} (log-odds)"
        label += "" if self.higher_is_better else " (lower is better)"
        return label + (", with model-made values" if self.model_made else "")

    @property
    def pooled(self) -> str:
        if not self.studies:
            return f"There are no judgments of {self.name} yet."
        names = listing(study.name for study in self.studies)
        where = (
            f"pooled from the studies {names}" if self.studies[1:] else f"from the study {names}"
        )
        made = f", of which {self.model_made:,} are model-made" if self.model_made else ""
        return f"{len(self):,} {self.kind} of {self.name}, {where}{made}."

    @cached_property
    def duels(self) -> Duels:
        best_worst = self.answers.filter(kind=Study.Kind.BEST_WORST).values_list("pk", flat=True)
        tied = ~np.isin(self.rows["answer"], list(best_worst))
        return duels_in(self.ratings.values, renumber(self.rows["answer"]), tied)

    @cached_property
    def units(self) -> np.ndarray:
        """What annotators can agree on: a summary, or its place among those shown with it."""
        if self.is_rated:
            return self.ratings.summaries
        shown = dict(self.answers.values_list("pk", "shown"))
        sets = encode(shown.get(answer) for answer in self.rows["answer"].tolist())[0]
        return combine(self.ratings.summaries, sets)

    def results(self, looks: int = 1) -> Results:
        if not len(self.rows):
            return Results()
        if not self.is_rated:
            check_size(self.ratings)
            fit = fit_strengths(self.ratings, self.duels)
            return compare_strengths(self.ratings, fit, looks=looks)
        # An inferred scale is only the values seen, so it is no bound on an interval.
        bounds = self.scale if any(each.declared for each in self.criteria) else None
        return compare_ratings(
            self.ratings,
            higher_is_better=self.higher_is_better,
            scale=bounds or (-np.inf, np.inf),
            looks=looks,
        )

    def picture(self, results: Results) -> Picture:
        return systems_picture(results, axis=self.measure, scale=self.scale)

    def where(self, keep: np.ndarray) -> "Selection":
        return replace(self, rows=self.rows[keep], ratings=self.ratings.where(keep))


def select(
    collection: Collection,
    criterion: str,
    studies: Sequence[Study] = (),
    *,
    topics: Iterable[int] | None = None,
    summaries: Iterable[int] | None = None,
    systems: Iterable[int] | None = None,
    include_model: bool = False,
    kind: str | None = None,
    version: int | None = None,
) -> Selection:
    """Ratings if there are any, else comparisons, on the newest scale that has some."""
    scales, kind, notes = _choose_scale(
        collection, criterion, studies, include_model, kind, version
    )
    model = Judgment if kind == "ratings" else Comparison
    answers = counted(model, studies, include_model).filter(criterion__in=scales)
    rows = _read_rows(answers, kind)
    for key, wanted in (("topic", topics), ("summary", summaries), ("system", systems)):
        if wanted is not None:
            rows = rows[np.isin(rows[key], list(wanted))]
    if kind == "comparisons":
        answer = renumber(rows["answer"])
        rows = rows[np.bincount(answer)[answer] > 1]
    rows, ratings = _in_name_order(collection, rows)
    used = collection.studies.filter(pk__in=np.unique(rows["study"]).tolist()).order_by("name")
    return Selection(collection, criterion, kind, rows, ratings, answers, scales, list(used), notes)


def counted(model: Any, studies: Sequence[Study], include_model: bool) -> QuerySet[Any]:
    answers = model.objects.counted(include_model=include_model)
    return answers.filter(study__in=studies) if studies else answers


def judged_criteria(
    collection: Collection, studies: Sequence[Study] = (), include_model: bool = False
) -> list[Any]:
    """Versions with counted answers, newest first, each marked `ratings` and `comparisons`."""
    has = {
        kind: Exists(counted(model, studies, include_model).filter(criterion=OuterRef("pk")))
        for kind, model in (("ratings", Judgment), ("comparisons", Comparison))
    }
    versions: Any = collection.criteria.annotate(**has).order_by("name", "-version")
    return [each for each in versions if each.ratings or each.comparisons]


def _choose_scale(
    collection: Collection,
    name: str,
    studies: Sequence[Study],
    include_model: bool,
    kind: str | None,
    version: int | None,
) -> tuple[list[Criterion], str, list[str]]:
    judged = [
        each for each in judged_criteria(collection, studies, include_model) if each.name == name
    ]
    notes = []
    if kind is None:
        kind = "ratings" if any(each.ratings for each in judged) or not judged else "comparisons"
        if kind == "ratings" and any(each.comparisons for each in judged):
            notes.append("Comparisons are not pooled with ratings. Choose them, or their study.")
    judged = [each for each in judged if getattr(each, kind)]
    newest = next((each for each in judged if version in (None, each.version)), None)
    if newest is None:
        if version is not None:
            raise InputError(f"Version {version} of {name} has no {kind} here.")
        return [], kind, notes
    if version is not None:
        return [newest], kind, notes
    pooled = [each for each in judged if kind != "ratings" or _scale(each) == _scale(newest)]
    if len(pooled) > 1:
        numbers = ", ".join(str(each.version) for each in reversed(pooled))
        notes.append(f"Versions {numbers} of {name} are pooled, though their wording may differ.")
    notes += [
        f"Version {each.version} of {name} has another scale ({each.minimum:g} to "
        f"{each.maximum:g}) or direction, so it is left out. Choose that version, or its study."
        for each in judged
        if each not in pooled
    ]
    return pooled, kind, notes


def _scale(criterion: Criterion) -> tuple[float, float, bool]:
    return criterion.minimum, criterion.maximum, criterion.higher_is_better


def _read_rows(answers: QuerySet[Any], kind: str) -> np.ndarray:
    source, through, value, answer = answers, "", "value", "pk"
    if kind == "comparisons":
        source = Placing.objects.filter(comparison__in=answers)
        through, value, answer = "comparison__", "rank", "comparison_id"
    columns = ["pk", "summary_id", "summary__topic_id", "summary__system_id"]
    columns += [f"{through}{key}_id" for key in ("annotator", "study", "criterion")]
    found = source.values_list(*columns, answer, value, f"{through}origin")
    return np.fromiter(found.iterator(chunk_size=10_000), _ROW)


def _in_name_order(collection: Collection, rows: np.ndarray) -> tuple[np.ndarray, Ratings]:
    """Codes follow names and not keys, so the order of an import does not change a report."""
    systems, system_names = _codes(rows["system"], collection.systems.all())
    topics, _ = _codes(rows["topic"], collection.topics.all())
    annotators, _ = _codes(rows["annotator"], collection.annotators.all())
    order = np.lexsort((rows["id"], annotators, systems, topics))
    rows = rows[order]
    values = np.ascontiguousarray(rows["value"])
    return rows, Ratings(systems[order], topics[order], annotators[order], values, system_names)


def _codes(keys: np.ndarray, named: QuerySet[Any]) -> tuple[np.ndarray, list[str]]:
    present, places = np.unique(keys, return_inverse=True)
    known = dict(named.values_list("pk", "name"))
    names = [known[key] for key in present.tolist()]
    order = np.array(sorted(range(len(names)), key=names.__getitem__), dtype=np.intp)
    return np.argsort(order)[places], sorted(names)
