"""Scoring and evaluating as jobs, whose results are kept."""

import json
from dataclasses import asdict
from typing import Any

from annotations.corpus.models import Collection, Topic
from annotations.corpus.plain import plain_topics
from jobs.launching import launch
from jobs.models import Job
from jobs.run import Run
from learning.scoring.evaluating import judge
from learning.scoring.folds import Retraining, is_trained
from learning.scoring.models import Measurement
from learning.scoring.orders import EvaluationOrder, ScoreOrder
from learning.scoring.people import People, ask_people
from learning.scoring.scorers import Scorer, find_scorer
from learning.scoring.scores import Scores
from learning.scoring.scoring import score
from summarizers.errors import InputError

# Each step loads all the training data, so it takes several folds.
_MOST_STEPS = 4


def start_scoring(collection: Collection, order: ScoreOrder, *, user: Any = None) -> Job:
    order.studies_in(collection)
    scorer = find_scorer(order.metric, order.settings, collection, user)
    return _launch(Measurement.Kind.SCORE, collection, order, user, long=is_trained(scorer))


def start_evaluating(collection: Collection, order: EvaluationOrder, *, user: Any = None) -> Job:
    scorers = [find_scorer(*each, collection, user) for each in order.metrics]
    trained = list(filter(is_trained, scorers))
    ask_people(collection, order)
    if order.folds:
        for scorer in trained or scorers:
            Retraining(scorer, order)  # refuses what cannot be trained again
    return _launch(Measurement.Kind.EVALUATE, collection, order, user, long=bool(trained))


def _launch(kind: str, collection: Collection, order: ScoreOrder, user: Any, long: bool) -> Job:
    title = f"{order.title} in {collection}"
    return launch(
        kind, title=title, params=asdict(order), scope=collection.pk, user=user, long=long
    )


def finish_scoring(run: Run) -> None:
    order = ScoreOrder(**run.params)
    scores = score(_collection(run), order, user=run.job.user, progress=run.progress)
    result = {"metric": order.metric, **scores.describe()}
    _store(run, order, result, scores.rows, scores.notes[0])


def split_into_folds(run: Run) -> list[dict[str, Any]]:
    if not run.params["folds"]:
        return []
    order, scorers, people = _evaluation(run)
    written = {each.topic_id for each in people.scope.summaries if each.text is not None}
    rows = [row for row in Topic.objects.filter(collection=_collection(run)) if row.pk in written]
    evaluated = {
        row.pk: each.fingerprint for row, each in zip(rows, plain_topics(rows), strict=True)
    }
    steps = []
    for side, scorer in enumerate(scorers):
        if is_trained(scorer):
            folds = Retraining(scorer, order).folds(evaluated)
            run.log(f"{order.metrics[side][0]} is trained again for {len(folds)} folds.")
            shares = (folds[first::_MOST_STEPS] for first in range(_MOST_STEPS))
            steps += [{"side": side, "folds": share} for share in shares if share]
    return steps


def score_folds(run: Run, step: dict[str, Any]) -> bytes:
    order, scorers, people = _evaluation(run)
    retraining, folds = Retraining(scorers[step["side"]], order), step["folds"]
    rows = []
    for done, fold in enumerate(folds):

        def progress(fraction: float, message: str, done: int = done) -> None:
            run.progress((done + fraction) / len(folds), "Training without some topics")

        rows += retraining.score(fold, people.scope, progress).rows
    return json.dumps(rows).encode()


def finish_evaluating(run: Run) -> None:
    order, scorers, people = _evaluation(run)
    scores = [scorer.score(people.scope, run.progress) for scorer in scorers]
    outputs = list(run.outputs()) if order.folds else []
    for side, scorer in enumerate(scorers):
        if order.folds and is_trained(scorer):
            own = [(step, output) for step, output in outputs if step["side"] == side]
            _use_held_out(scores[side], own, order.metrics[side][0], order)
    run.progress(0.9, "Resampling")
    result = judge(scores, people, order)
    message = " ".join([result["pooled"], *result["warnings"]])
    _store(run, order, result, _paired(scores[0], people), message)


def _use_held_out(
    scores: Scores, outputs: list[tuple[Any, bytes]], name: str, order: EvaluationOrder
) -> None:
    """Topics that the model never saw keep its own scores."""
    held_out = [row for _, output in outputs for row in json.loads(output)]
    topics = {row["topic"] for row in held_out}
    folds = sum(len(step["folds"]) for step, _ in outputs)
    scores.rows = [row for row in scores.rows if row["topic"] not in topics] + held_out
    scores.learned_from -= topics
    scores.signature += f"|folds:{order.folds}|fold_seed:{order.seed}"
    scores.notes.append(
        f"{name} was trained again for {folds} folds, and scored {len(topics)} topics unseen."
        if folds
        else f"{name} learned from none of these topics, so it needed no folds."
    )


def _paired(scores: Scores, people: People) -> list[dict[str, Any]]:
    human = {(row["topic"], row["system"]): row["value"] for row in people.scores.rows}
    return [
        {**row, "human": human[row["topic"], row["system"]]}
        for row in people.scope.keep(scores.rows)
    ]


def _collection(run: Run) -> Collection:
    if collection := Collection.objects.filter(pk=run.job.scope or 0).first():
        return collection
    raise InputError("The collection has been deleted.")


def _evaluation(run: Run) -> tuple[EvaluationOrder, list[Scorer], People]:
    order, collection = EvaluationOrder(**run.params), _collection(run)
    scorers = [find_scorer(*each, collection, run.job.user) for each in order.metrics]
    return order, scorers, ask_people(collection, order)


def _store(
    run: Run, order: ScoreOrder, found: dict[str, Any], rows: list[dict[str, Any]], message: str
) -> None:
    with run.finishing() as result:
        measurement = Measurement.objects.create(
            collection=_collection(run),
            kind=run.job.kind,
            title=order.title,
            result=found,
            rows=rows,
        )
        result.update(
            measurement=measurement.pk, url=measurement.get_absolute_url(), message=message
        )
