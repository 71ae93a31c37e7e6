import json
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.urls import reverse

import summarizers
from annotations.corpus.lookup import listing
from annotations.corpus.models import Collection, Topic
from annotations.corpus.plain import plain_topics
from jobs.kinds import JobKind, register
from jobs.run import Run
from learning.batches import batches, each_topic
from learning.summarizing.choosing import best_summary
from learning.summarizing.methods import build_summarizer
from learning.summarizing.orders import Order
from learning.summarizing.storing import Draft, NameTaken, store_system
from learning.trained.models import TrainedModel
from summarizers.errors import InputError


def split_summarizing(run: Run) -> list[list[int]]:
    return batches(run.params["topics"])


def summarize_topics(run: Run, batch: list[int]) -> bytes:
    order = Order(**run.params["order"])
    summarizer = build_summarizer(order.method, _model(run), order.settings, order.seed)
    outcomes = []
    for row, topic in each_topic(run, batch):
        try:
            outcomes.append({"name": row.name, **_summarize(summarizer, order, row, topic)})
        except InputError as error:
            outcomes.append({"name": row.name, "problem": str(error)})
            run.log(f"Left out {row.name}: {error}")
    return json.dumps(outcomes).encode()


def finish_summarizing(run: Run) -> None:
    order = Order(**run.params["order"])
    outcomes = [each for _, output in run.outputs() for each in json.loads(output)]
    made = [each for each in outcomes if "draft" in each]
    problems = _problems(outcomes)
    if not made:
        raise InputError(f"No topic could be summarized. {problems}")
    recipe = order.recipe(_model(run))
    recipe.choices = {each["name"]: each["choice"] for each in made if "choice" in each}
    drafts = [Draft(**each["draft"]) for each in made]
    collection = Collection.objects.filter(topics=drafts[0].topic).first()
    if collection is None:
        raise InputError("The collection was deleted while the job ran.")
    remarks = _remarks(order, recipe.model, [draft.topic for draft in drafts])
    with run.finishing() as result:
        result.update(system=order.system_name, count=len(made))
        try:
            with transaction.atomic():
                system = store_system(collection, order.system_name, recipe, drafts)
        except NameTaken:
            if run.params["must_store"]:
                raise
            result["unstored"] = {each["name"]: each["draft"]["text"] for each in made}
            message = f"Stored nothing, since the system {order.system_name} has other summaries."
        else:
            result["url"] = reverse("system", args=[system.pk])
            message = f"Stored {len(made)} summaries as the system {system}."
        result["message"] = " ".join([message, *remarks, problems]).strip()


def _model(run: Run) -> TrainedModel | None:
    if run.params["model"] is None:
        return None
    if model := TrainedModel.objects.filter(pk=run.params["model"]).first():
        return model
    raise InputError("The model was deleted while the job ran.")


def _summarize(
    summarizer: Any, order: Order, row: Topic, topic: summarizers.Topic
) -> dict[str, Any]:
    if not order.chosen_from:
        return {"draft": asdict(Draft.of(row.pk, summarizer.summarize(topic)))}
    best = best_summary(summarizer, row, topic, order.chosen_from)
    draft = Draft(row.pk, best.text or "", best.sentences)
    return {"draft": asdict(draft), "choice": best.system.name}


def _remarks(order: Order, model: TrainedModel | None, topics: list[int]) -> list[str]:
    summarizer = build_summarizer(order.method, model, order.settings, order.seed)
    if not hasattr(summarizer, "remarks"):
        return []
    return list(summarizer.remarks(plain_topics(Topic.objects.in_bulk(topics).values())))


def _problems(outcomes: list[dict[str, Any]]) -> str:
    """One reason in full; the job's log has every topic's."""
    failed = [each for each in outcomes if "problem" in each]
    if not failed:
        return ""
    return f"Left out {listing(each['name'] for each in failed)}. {failed[0]['problem']}"


register(JobKind("summarize", finish_summarizing, split_summarizing, summarize_topics, long=True))
