"""From a name and settings to something that can summarize."""

import copy
from collections.abc import Mapping
from typing import Any

from annotations.corpus.lookup import listing
from learning.trained.lookup import find_model, visible_models
from learning.trained.models import TrainedModel
from learning.trained.training import check_seed
from summarizers.errors import InputError
from summarizers.registry import BASELINES, baseline_class
from summarizers.settings import configure, parse_settings


def method_names(user: Any) -> list[str]:
    """The user's models, newest first, then the baselines."""
    models = visible_models(user).exclude(kind="s3").values_list("name", flat=True)
    return list(dict.fromkeys([*models, *BASELINES]))


def find_method(name: str, user: Any) -> TrainedModel | None:
    """The model of that name, which wins over a baseline's; None for a baseline."""
    model = find_model(name, user)
    if model is None and name not in BASELINES:
        known = listing(method_names(user))
        raise InputError(f"There is no model or baseline named {name!r}. Choose from: {known}.")
    return model


def build_summarizer(
    name: str, model: TrainedModel | None, settings: Mapping[str, Any], seed: int
) -> Any:
    settings = {"seed": check_seed(seed), **settings}
    if model is None:
        return configure(baseline_class(name), settings)
    summarizer = copy.copy(model.load())
    changeable = {"seed", *getattr(summarizer, "summarizing_settings", ())}
    for key, value in parse_settings(type(summarizer), settings).items():
        if key not in changeable:
            raise InputError(
                f"{key.rstrip('_')} was fixed when {model} was trained. "
                f"You can set: {', '.join(sorted(each.rstrip('_') for each in changeable))}."
            )
        setattr(summarizer, key, value)
    summarizer.__post_init__()
    return summarizer
