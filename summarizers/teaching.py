"""Which summaries to have rated next, so that θ learns the most from each rating.

θ is linear and is fitted within topics, so its uncertainty has a closed form. Each choice is the
summary that most lowers the variance of θ's predictions over all the candidates on offer (an
I-optimal design). Where those come from the optimizer, doubt about what it likes is paid off first.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# How many ratings the prior on the weights is worth, on features of unit spread.
PRIOR_STRENGTH = 30.0


@dataclass(frozen=True)
class Offer:
    """One topic's scaled features: a row for each summary not yet rated, and for each rated."""

    unrated: np.ndarray
    rated: np.ndarray


def choose_to_rate(offers: Sequence[Offer], count: int, per_topic: int) -> list[list[int]]:
    """For each topic, the rows of `unrated` to rate: `count` in all, or as many as there are.

    A topic is opened for up to `per_topic` summaries at once, since reading its sources is the
    larger part of an annotator's work.
    """
    chosen: list[list[int]] = [[] for _ in offers]
    waiting = [number for number, offer in enumerate(offers) if len(offer.unrated)]
    if not waiting:
        return chosen
    doubt = _Doubt(offers)
    while waiting and count > 0:
        number = max(waiting, key=lambda each: doubt.promise(offers[each], per_topic))
        waiting.remove(number)
        chosen[number] = doubt.settle(offers[number], min(per_topic, count))
        count -= len(chosen[number])
    return chosen


class _Doubt:
    """The posterior covariance of the weights, and what it costs over the candidates."""

    def __init__(self, offers: Sequence[Offer]) -> None:
        width = offers[0].unrated.shape[1]
        self.spread = sum(_scatter(np.vstack([each.unrated, each.rated])) for each in offers)
        known = sum(_scatter(each.rated) for each in offers)
        self.covariance = np.linalg.inv(PRIOR_STRENGTH * np.eye(width) + known)

    def promise(self, offer: Offer, size: int) -> float:
        anchor = offer.rated if len(offer.rated) else offer.unrated
        return float(np.sort(self._gains(offer.unrated - anchor.mean(axis=0)))[-size:].sum())

    def settle(self, offer: Offer, size: int) -> list[int]:
        """Choose one topic's summaries in turn, as though each had then been rated."""
        rows: list[int] = []
        for _ in range(min(size, len(offer.unrated))):
            rated = np.vstack([offer.rated, offer.unrated[rows]])
            # A topic's first rating only anchors it; later ones teach by how they differ.
            weight = np.sqrt(len(rated) / (len(rated) + 1))
            contrasts = offer.unrated - (rated if len(rated) else offer.unrated).mean(axis=0)
            gains = self._gains(contrasts * (weight or 1))
            gains[rows] = -np.inf
            rows.append(int(gains.argmax()))
            self._observe(contrasts[rows[-1]] * weight)
        return rows

    def _gains(self, contrasts: np.ndarray) -> np.ndarray:
        shifts = contrasts @ self.covariance
        explained = ((shifts @ self.spread) * shifts).sum(axis=1)
        return explained / (1 + (shifts * contrasts).sum(axis=1))

    def _observe(self, contrast: np.ndarray) -> None:
        shift = self.covariance @ contrast
        self.covariance -= np.outer(shift, shift) / (1 + contrast @ shift)


def _scatter(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=0) if len(rows) else rows
    return centred.T @ centred
