"""What a trained θ learned and how well it holds up, for its page and the API."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from learning.trained.models import TrainedModel
from summarizers.errors import InputError

if TYPE_CHECKING:
    from summarizers.theta import Theta
    from summarizers.theta.scorer import Part
    from summarizers.theta.validation import HeldOut


@dataclass(frozen=True)
class FeatureWeight:
    """Points for one standard deviation of a feature: in the weighted sum, and in each part."""

    feature: str
    label: str
    points: float
    by_part: dict[str, float]

    @property
    def part_points(self) -> list[float]:
        """For templates, where a criterion named "values" would hide the dict's method."""
        return list(self.by_part.values())


@dataclass(frozen=True)
class Overview:
    preset: str
    parts: list["Part"]
    held_out: list["HeldOut"]
    caveats: list[str]
    weights: list[FeatureWeight]  # the largest first

    @property
    def headline(self) -> "HeldOut | None":
        """People's weightiest criterion, or ROUGE-2 if it learned from no judgments."""
        from summarizers.theta.criteria import ROUGE

        weights = {part.criterion: part.weight for part in self.parts} | {ROUGE: 0}
        return max(self.held_out, key=lambda each: weights.get(each.criterion, 0), default=None)


def load_theta(model: TrainedModel) -> "Theta":
    if model.kind != "theta":
        raise InputError(f"{model.name} is a {model.get_kind_display()} model, not a θ.")
    return model.load()


def overview_of(model: TrainedModel) -> Overview:
    from summarizers.theta.features.names import label

    theta = load_theta(model)
    scorer = theta.scorer
    weights = [
        FeatureWeight(
            name,
            label(name),
            float(points),
            {part.criterion: part.coefficients[column] for part in scorer.parts},
        )
        for column, (name, points) in enumerate(
            zip(scorer.names, scorer.coefficients(), strict=True)
        )
    ]
    weights.sort(key=lambda each: -abs(each.points))
    return Overview(theta.preset, scorer.parts, theta.held_out, theta.caveats, weights)
