"""What a trained SupMMD learned, for its page and the API."""

from dataclasses import asdict, dataclass
from typing import Any

from learning.trained.models import TrainedModel
from summarizers.errors import InputError


@dataclass(frozen=True)
class Overview:
    settings: dict[str, Any]
    training_loss: list[float]
    held_out_loss: list[float]
    feature_weights: dict[str, float]
    background_weights: dict[str, float]
    kernel_weights: dict[str, float]
    word_weights: dict[str, float]
    pair_weights: dict[str, float]
    trials: list[dict[str, Any]]


def load_supmmd(model: TrainedModel) -> Any:
    if model.kind != "supmmd":
        raise InputError(f"{model.name} is a {model.get_kind_display()} model, not a SupMMD.")
    return model.load()


def overview_of(model: TrainedModel) -> Overview:
    trained = load_supmmd(model)
    weights, history = trained.weights, trained.history
    terms = {kind: each.standard_slopes for kind, each in weights.terms.items()}
    return Overview(
        settings={name.rstrip("_"): value for name, value in asdict(trained.recipe).items()},
        training_loss=history.training_loss,
        held_out_loss=history.held_out_loss,
        feature_weights=weights.theta[0],
        background_weights=weights.theta[1] if len(weights.theta) > 1 else {},
        kernel_weights=weights.kernels,
        word_weights=terms.get("words", {}),
        pair_weights=terms.get("pairs", {}),
        trials=[asdict(trial) for trial in history.trials],
    )
