"""The ROUGE that a summary can expect, given how likely a reference is to hold each n-gram."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from summarizers.theta.features.index import Sentences


class Wording(NamedTuple):
    """The words and bigrams of some sentences, stop words included, as rows of ids."""

    word_starts: np.ndarray
    words: np.ndarray
    bigram_starts: np.ndarray
    bigrams: np.ndarray

    @classmethod
    def of(cls, sentences: Sentences) -> Self:
        words, bigrams = (
            sentences.index.table(order, content_only=False).rows(sentences.tokens)
            for order in (1, 2)
        )
        return cls(words.starts, words.ids, bigrams.starts, bigrams.ids)


class ExpectedFeatures:
    def __init__(self, wording: Wording, chances: tuple[np.ndarray, np.ndarray]) -> None:
        self._orders = [
            (starts, ids, chance / max(chance.sum(), 1e-12), np.zeros(len(chance), bool))
            for starts, ids, chance in zip(wording[::2], wording[1::2], chances, strict=True)
        ]

    def __call__(self, population: np.ndarray) -> np.ndarray:
        return np.column_stack([_recall(population, *order) for order in self._orders])


@njit(cache=True)
def _recall(
    population: np.ndarray,
    starts: np.ndarray,
    ids: np.ndarray,
    shares: np.ndarray,
    seen: np.ndarray,
) -> np.ndarray:
    """The total share of each set's distinct n-grams. `seen` is scratch space, left all false."""
    recalls = np.zeros(len(population))
    for member in range(len(population)):
        total = 0.0
        for mark in (True, False):
            for sentence in population[member]:
                if sentence < 0:
                    break
                for ngram in ids[starts[sentence] : starts[sentence + 1]]:
                    if ngram < len(shares):
                        total += shares[ngram] * (mark and not seen[ngram])
                        seen[ngram] = mark
        recalls[member] = total
    return recalls
