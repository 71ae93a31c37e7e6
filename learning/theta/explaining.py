"""Why a θ scores a stored summary as it does."""

from typing import TYPE_CHECKING, Any

from django.db.models import Exists, OuterRef

from annotations.corpus.models import Summary
from annotations.corpus.plain import plain_topic
from learning.theta.overview import load_theta
from learning.trained.examples import with_model_scores
from learning.trained.lookup import visible_models
from learning.trained.models import TrainedModel
from summarizers.errors import InputError

if TYPE_CHECKING:
    from summarizers.theta.explanation import Explanation


def explain_summary(model: TrainedModel, summary: Summary) -> "Explanation":
    """Beside the other systems' summaries of its topic."""
    theta = load_theta(model)
    if summary.text is None:
        raise InputError("This summary's text is not at hand. Import it, and θ can score it.")
    return theta.explain(with_model_scores(summary.topic, plain_topic(summary.topic)), summary.text)


def models_to_explain(user: Any, summary: Summary) -> list[TrainedModel]:
    """The θ that wrote it first, then those that learned from its collection, newest first."""
    same = {"pk": OuterRef("pk")}
    return list(
        visible_models(user)
        .filter(kind="theta")
        .defer("record")
        .alias(
            wrote=Exists(TrainedModel.objects.filter(recipes__system=summary.system_id, **same)),
            here=Exists(summary.topic.collection.trained_models.filter(**same)),
        )
        .order_by("-wrote", "-here", "-created_at", "-pk")
    )
