"""`sumloop score`."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.corpus.lookup import listing
from annotations.corpus.models import Collection, Summary
from annotations.judgments.models import Judgment, Placing
from annotations.studies.models import Study
from learning.scoring.orders import ScoreOrder
from learning.scoring.scorers import find_scorer
from learning.scoring.scores import Progress, Scope, Scores, unwatched
from summarizers.errors import InputError


def score(
    collection: Collection, order: ScoreOrder, *, user: Any = None, progress: Progress = unwatched
) -> Scores:
    scorer = find_scorer(order.metric, order.settings, collection, user)
    studies = order.studies_in(collection)
    summaries = summaries_of(collection, order)
    if studies:
        summaries = summaries.filter(_held_by(studies))
    scores = scorer.score(Scope(collection, list(summaries), studies), progress)
    if not scores.rows:
        raise InputError(f"{order.metric} has no score for any of these summaries.")
    topics = len({row["topic"] for row in scores.rows})
    within = (
        f"the studies {listing(order.studies)}" if order.studies[1:] else "".join(order.studies)
    )
    scores.notes.insert(
        0, f"Scored {len(scores.rows):,} summaries of {topics:,} topics in {within or collection}."
    )
    return scores


def summaries_of(collection: Collection, order: ScoreOrder) -> QuerySet[Summary]:
    summaries = Summary.objects.filter(topic__collection=collection).defer("sentences")
    if not order.references:
        summaries = summaries.filter(system__is_human=False)
    return summaries.select_related("topic", "system").order_by("topic__name", "system__name")


def _held_by(studies: list[Study]) -> Q:
    """Summaries that a study is set to show, or has answers about."""
    shown = Study.objects.filter(
        pk__in=[study.pk for study in studies], topics=OuterRef("topic"), systems=OuterRef("system")
    )
    rated = Judgment.objects.filter(study__in=studies).values("summary")
    placed = Placing.objects.filter(comparison__study__in=studies).values("summary")
    return Q(Exists(shown)) | Q(pk__in=rated) | Q(pk__in=placed)
