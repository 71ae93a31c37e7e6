"""Coordinates for the pictures on a SupMMD's page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_LEFT, _RIGHT, _TOP, _BOTTOM = 66, 404, 14, 200


@dataclass(frozen=True)
class Bar:
    """`start` and `width` are percentages of the track."""

    name: str
    value: float
    start: str
    width: str


@dataclass(frozen=True)
class LossChart:
    training: str
    held_out: str
    lowest: float
    highest: float
    last_epoch: int
    stopped_at: str


def bars(weights: Mapping[str, float], most: int | None = None) -> list[Bar]:
    """The largest first, on one track with zero wherever the signs put it."""
    shown = sorted(weights.items(), key=lambda pair: -abs(pair[1]))[:most]
    values = [0.0, *(value for _, value in shown)]
    scale = 100 / (max(values) - min(values) or 1)
    return [
        Bar(
            name, value, f"{(min(value, 0) - min(values)) * scale:.1f}", f"{abs(value) * scale:.1f}"
        )
        for name, value in shown
    ]


def loss_chart(training: Sequence[float], held_out: Sequence[float]) -> LossChart:
    losses = [*training, *held_out]
    lowest, highest = min(losses, default=0), max(losses, default=0)
    last_epoch = max(len(training), len(held_out), 2) - 1

    def x(epoch: int) -> str:
        return f"{_LEFT + (_RIGHT - _LEFT) * epoch / last_epoch:.1f}"

    def y(loss: float) -> str:
        return f"{_BOTTOM - (_BOTTOM - _TOP) * (loss - lowest) / (highest - lowest or 1):.1f}"

    def points(curve: Sequence[float]) -> str:
        return " ".join(f"{x(epoch)},{y(loss)}" for epoch, loss in enumerate(curve))

    stopped_at = x(len(training) - 1)
    return LossChart(points(training), points(held_out), lowest, highest, last_epoch, stopped_at)
