"""From a name and settings to something that scores summaries."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import summarizers
from annotations.corpus.lookup import listing
from annotations.corpus.models import Collection
from annotations.pyramids import metrics as pyramids
from learning.scoring import names
from learning.scoring.imported import ImportedScorer
from learning.scoring.pyramids import PyramidScorer
from learning.scoring.texts import TextScorer
from learning.summarizing.methods import build_summarizer
from learning.trained.lookup import find_model
from learning.trained.models import TrainedModel
from summarizers.errors import InputError
from summarizers.metrics.jensen_shannon import JensenShannon
from summarizers.metrics.length import Length
from summarizers.metrics.rouge import Rouge
from summarizers.metrics.s3 import READY_MADE
from summarizers.registry import baseline_class
from summarizers.settings import configure

Scorer = TextScorer | ImportedScorer | PyramidScorer


def find_scorer(
    name: str, settings: Mapping[str, Any], collection: Collection, user: Any = None
) -> Scorer:
    """A user's model wins over a built-in name, and that over imported scores."""
    if model := find_model(name, user):
        return _model_scorer(model, settings)
    if name.lower() in (*names.METRICS, *names.OBJECTIVES):
        return _built_in(name.lower(), settings)
    if name.lower() in pyramids.METRICS:
        return PyramidScorer(name.lower(), settings)
    criterion = name.removeprefix(names.IMPORTED)
    if names.model_made(collection).filter(criterion__name=criterion).exists():
        return ImportedScorer.configured(criterion, settings)
    kinds = names.scorer_names(collection, user).items()
    known = " ".join(f"{kind}: {listing(found)}." for kind, found in kinds if found)
    raise InputError(f"There is no metric or model named {name!r}. {known}")


def _built_in(name: str, settings: Mapping[str, Any]) -> TextScorer:
    if name == "s3":
        if settings:
            raise InputError(
                "The ready-made s3 has no settings. Train another with: sumloop train s3"
            )
        s3 = summarizers.load(READY_MADE)
        return TextScorer(s3, f"s3|ready-made|sha256:{_digest(s3.to_dict())}")
    if name in names.OBJECTIVES:
        objective = configure(baseline_class(name), settings)
        return TextScorer(objective, _signed(f"{name}|objective|version:1", settings))
    if name == "length":
        return TextScorer(configure(Length, settings), "length|words")
    if name == "js-2":
        return TextScorer(configure(JensenShannon, _fixing(settings, "n", 2)))
    return TextScorer(configure(Rouge, _fixing(settings, "variant", names.ROUGES[name])))


def _fixing(settings: Mapping[str, Any], key: str, value: object) -> dict[str, Any]:
    if key in map(str.lower, settings):
        raise InputError(f"The metric's name gives its {key}; choose another metric instead.")
    return {**settings, key: value}


def _model_scorer(model: TrainedModel, settings: Mapping[str, Any]) -> TextScorer:
    loaded = build_summarizer(model.name, model, settings, model.seed)
    if not hasattr(loaded, "score_topic"):
        raise InputError(f"{model} extracts summaries, but cannot score them.")
    signature = f"{model.name}|kind:{model.kind}|sha256:{_digest(model.record)}"
    return TextScorer(loaded, _signed(signature, settings), model, settings)


def _signed(start: str, settings: Mapping[str, Any]) -> str:
    return "|".join([start, *(f"{key}:{value}" for key, value in sorted(settings.items()))])


def _digest(record: object) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:12]
