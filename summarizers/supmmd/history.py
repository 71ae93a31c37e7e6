"""How a training went, for the model's page."""

from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Trial:
    """`recall` is the harmonic mean of ROUGE-1 and ROUGE-2 on held-out topics."""

    setting: str
    value: float
    recall: float


@dataclass(frozen=True)
class History:
    """Losses are by epoch, from uniform importance on."""

    training_loss: list[float] = field(default_factory=list)
    held_out_loss: list[float] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        losses = (list(map(float, stored[name])) for name in ("training_loss", "held_out_loss"))
        return cls(next(losses), next(losses), [Trial(**trial) for trial in stored["trials"]])
