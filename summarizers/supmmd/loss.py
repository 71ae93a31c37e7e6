"""The training loss, in torch. Only training imports this module."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from summarizers.supmmd.examples import Example

# The square root has no gradient at zero, which a one-sentence topic reaches.
_SMALLEST_SQUARE = 1e-12
_TOPICS_PER_BATCH = 8


def weighted_mmd(kernel: Tensor, source_weights: Tensor, summary_weights: Tensor) -> Tensor:
    """Squared MMD between two weightings of the same sentences: (p − q)ᵀ K (p − q)."""
    difference = (source_weights - summary_weights).unsqueeze(-2)
    return ((difference @ kernel) * difference).sum((-2, -1))


def importance(scores: Tensor, members: Tensor) -> Tensor:
    """The softmax of θ·ω over the member sentences, and zero on the others."""
    return scores.masked_fill(~members, torch.finfo(scores.dtype).min).softmax(-1)


@dataclass(frozen=True)
class Batch:
    """Topics padded to one size. The masks say which sentences are in which set."""

    kernel: Tensor
    features: Tensor
    source: Tensor
    background: Tensor
    oracle: Tensor

    def losses(self, theta: Tensor, lambda_: float) -> Tensor:
        """Each topic's MMD to its source, less λ times that to its background.

        `theta` has one row, or a second for the background.
        """
        scores = self.features @ theta[0]
        summary = importance(scores, self.oracle)
        losses = self._distance(importance(scores, self.source), summary)
        updates = self.background.any(-1)
        if not (lambda_ and updates.any()):
            return losses
        background = importance(self.features @ theta[-1], self.background)
        return losses - lambda_ * updates * self._distance(background, summary)

    def _distance(self, source: Tensor, summary: Tensor) -> Tensor:
        return weighted_mmd(self.kernel, source, summary).clamp_min(_SMALLEST_SQUARE).sqrt()


def in_batches(examples: Sequence[Example], gamma: float) -> list[Batch]:
    """Topics of like size go together, so that little is padding."""
    by_size = sorted(examples, key=lambda example: len(example.features))
    starts = range(0, len(by_size), _TOPICS_PER_BATCH)
    return [_batch(by_size[start : start + _TOPICS_PER_BATCH], gamma) for start in starts]


def mean_loss(batches: Sequence[Batch], theta: Tensor, lambda_: float) -> Tensor:
    return torch.cat([batch.losses(theta, lambda_) for batch in batches]).mean()


def _batch(examples: Sequence[Example], gamma: float) -> Batch:
    return Batch(
        kernel=_padded([example.kernel(gamma) for example in examples]),
        features=_padded([example.features for example in examples]),
        source=_padded([~example.background for example in examples]),
        background=_padded([example.background for example in examples]),
        oracle=_padded([example.oracle for example in examples]),
    )


def _padded(arrays: Sequence[np.ndarray]) -> Tensor:
    shape = np.max([array.shape for array in arrays], axis=0)
    padded = np.zeros((len(arrays), *shape), dtype=arrays[0].dtype)
    for slot, array in zip(padded, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(padded)
