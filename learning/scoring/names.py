"""What `--with` can name."""

from typing import Any

from django.db.models import QuerySet

from annotations.corpus.models import Collection
from annotations.judgments.models import Judgment, Origin
from learning.trained.lookup import visible_models

ROUGES = {f"rouge-{variant}": variant for variant in ("1", "2", "3", "4", "l", "w", "su4")}
METRICS = (*ROUGES, "js-2", "s3", "length")
OBJECTIVES = ("lexrank", "icsi", "kl-greedy", "js-gen")
IMPORTED = "imported:"  # reaches imported scores whose name something else has taken


def model_made(collection: Collection) -> QuerySet[Judgment]:
    judgments = Judgment.objects.counted(include_model=True)
    return judgments.filter(criterion__collection=collection, origin=Origin.MODEL)


def scorer_names(collection: Collection, user: Any) -> dict[str, list[str]]:
    """By kind. An earlier kind wins a name that two of them have."""
    from annotations.pyramids.metrics import METRICS as PYRAMIDS

    kinds = {
        "Trained models": list(visible_models(user).values_list("name", flat=True)),
        "Metrics": list(METRICS),
        "Pyramids": list(PYRAMIDS),
        "Baselines' objectives": list(OBJECTIVES),
    }
    taken = {name for names in kinds.values() for name in names}
    imported = model_made(collection).values_list("criterion__name", flat=True).distinct()
    kinds["Imported, model-made"] = [IMPORTED * (name in taken) + name for name in sorted(imported)]
    return kinds
