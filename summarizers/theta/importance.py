"""How likely a reference is to hold each word and bigram of a source, learned from other topics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from summarizers.theta.features.expected import Worth
from summarizers.theta.features.index import TopicIndex
from summarizers.theta.features.traits import Traits

# Rows of each order that a topic gives the regression, the rare n-grams thinned most.
_SAMPLE = 1200
# A word's bias is the log of its observed over its expected use, each with this much added.
_PRIOR_USE = 0.7
_LEAST_BIAS = 0.03
_WEIGHTS = 35, 56  # for words and for bigrams
_ALL = slice(None)


class Chances(NamedTuple):
    """For each word and each bigram of a topic, the share of references that hold it."""

    words: np.ndarray
    bigrams: np.ndarray


@dataclass(frozen=True)
class Importance:
    """Two logistic regressions, intercept last, and a bias for words such as "said"."""

    word_weights: list[float]
    bigram_weights: list[float]
    biases: Mapping[str, float]

    def __post_init__(self) -> None:
        numbers = [*self.word_weights, *self.bigram_weights, *self.biases.values()]
        sizes = len(self.word_weights), len(self.bigram_weights)
        if sizes != _WEIGHTS or not np.isfinite(np.array(numbers, dtype=float)).all():
            raise ValueError("its n-gram weights do not match this release's traits")

    def worth(self, traits: Traits, biases: np.ndarray | None = None) -> Worth:
        if biases is None:
            biases = np.array([self.biases.get(stem, 0.0) for stem in traits.stems])
        chances = (
            _predict(self.word_weights, _word_design(traits, biases, _ALL)),
            _predict(self.bigram_weights, _bigram_design(traits, biases, _ALL)),
        )
        return Worth(*map(_shares, chances, traits.specificity()))


def _shares(chances: np.ndarray, specificity: np.ndarray) -> np.ndarray:
    worth = np.column_stack([chances, chances * specificity])
    return worth / np.maximum(worth.sum(axis=0), 1e-12)


def observed_chances(index: TopicIndex, references: Sequence[str]) -> Chances:
    tokens = [index.tokenize(index.split(text)) for text in references]
    shares = []
    for order in (1, 2):
        table = index.table(order, content_only=False)
        held = [table.count(table.rows(each).ids)[: len(table.keys)] > 0 for each in tokens]
        shares.append(np.mean(held, axis=0).astype(np.float32))
    return Chances(*shares)


def learn_importance(
    traits: Sequence[Traits], observed: Sequence[Chances], seed: int
) -> tuple[Importance, list[np.ndarray]]:
    """Also gives each topic the biases that the others alone imply, as a new topic would get."""
    rng = np.random.default_rng(seed % 2**64)
    pairs = list(zip(traits, observed, strict=True))
    words = [_sample(each.words, seen.words, rng) for each, seen in pairs]
    bigrams = [_sample(each.bigrams, seen.bigrams, rng) for each, seen in pairs]
    plain = _regress([t.word_design(s.rows) for t, s in zip(traits, words, strict=True)], words)
    expected = [_predict(plain, each.word_design(_ALL)) for each in traits]
    biases, apart = _biases(traits, [seen.words for seen in observed], expected)
    word_designs = list(map(_word_design, traits, apart, [each.rows for each in words]))
    bigram_designs = list(map(_bigram_design, traits, apart, [each.rows for each in bigrams]))
    weights = _regress(word_designs, words), _regress(bigram_designs, bigrams)
    return Importance(*weights, biases), apart


def _word_design(traits: Traits, biases: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    return np.column_stack([traits.word_design(rows), biases[rows].astype(np.float32)])


def _bigram_design(traits: Traits, biases: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    of_words = biases.astype(np.float32)[traits.bigram_words[rows]]
    return np.column_stack([traits.bigram_design(rows), of_words])


def _predict(weights: Sequence[float], design: np.ndarray) -> np.ndarray:
    return expit(design @ np.array(weights[:-1]) + weights[-1])


class _Sample(NamedTuple):
    rows: np.ndarray
    shares: np.ndarray
    weights: np.ndarray


def _sample(traits: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> _Sample:
    """Keep the n-grams that references use or the source repeats, and a few of the rest."""
    telling = np.where(
        shares > 0, 1.0, np.minimum(0.04 * np.exp(1.5 * traits[:, 0].astype(float)), 1)
    )
    rates = np.minimum(telling * max(1.0, _SAMPLE / max(telling.sum(), 1)), 1)
    rows = np.flatnonzero(rng.random(len(rates)) < rates)
    return _Sample(rows, shares[rows], 1 / rates[rows])


def _regress(designs: list[np.ndarray], samples: list[_Sample]) -> list[float]:
    """Logistic regression on shares: a row counts as present and as absent, in proportion."""
    from sklearn.linear_model import LogisticRegression

    design = np.vstack(designs).astype(float)
    shares = np.concatenate([each.shares for each in samples])
    weights = np.concatenate([each.weights for each in samples])
    present, absent = np.flatnonzero(shares > 0), np.flatnonzero(shares < 1)
    if not len(present) or not len(absent):
        return [0.0] * (design.shape[1] + 1)
    fitted = LogisticRegression(solver="newton-cholesky").fit(
        design[np.r_[present, absent]],
        np.repeat([1, 0], [len(present), len(absent)]),
        sample_weight=np.r_[(weights * shares)[present], (weights * (1 - shares))[absent]],
    )
    return [*fitted.coef_[0].tolist(), float(fitted.intercept_[0])]


def _biases(
    traits: Sequence[Traits], observed: list[np.ndarray], expected: list[np.ndarray]
) -> tuple[dict[str, float], list[np.ndarray]]:
    numbers: dict[str, int] = {}
    ids = [
        np.array([numbers.setdefault(stem, len(numbers)) for stem in each.stems], dtype=np.int64)
        for each in traits
    ]
    everywhere = np.concatenate(ids)
    used = np.bincount(everywhere, np.concatenate(observed)) + _PRIOR_USE
    due = np.bincount(everywhere, np.concatenate(expected)) + _PRIOR_USE
    apart = [
        np.log((used[own] - seen) / (due[own] - foreseen))
        for own, seen, foreseen in zip(ids, observed, expected, strict=True)
    ]
    biases = np.log(used / due)
    kept = np.abs(biases) >= _LEAST_BIAS
    return {stem: round(float(biases[i]), 3) for stem, i in numbers.items() if kept[i]}, apart
