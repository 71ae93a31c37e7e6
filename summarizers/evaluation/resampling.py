"""How well a metric agrees with people, and whether one agrees better than another.

Intervals resample both topics and systems, and the test swaps two metrics' scores summary by
summary: Boot-Both and Perm-Both of Deutsch, Dror and Roth (2021).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from summarizers.evaluation.measures import MEASURES, by_row, pairwise_accuracy
from summarizers.evaluation.tables import Table, align, column_means

LEVELS = ("summary_level", "system_level")
NAN = float("nan")


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float = NAN
    high: float = NAN


class Difference(NamedTuple):
    difference: float
    p: float


@dataclass(frozen=True)
class Agreement:
    summary_level: dict[str, Estimate]  # within each topic, then the mean over topics
    system_level: dict[str, Estimate]  # between the systems' means
    pairwise_accuracy: float


def agreement(metric: Table, human: Table, *, resamples: int = 1000, seed: int = 0) -> Agreement:
    scores, ratings = (table.values for table in align(metric, human))
    random = np.random.default_rng(seed)
    drawn = np.empty((resamples if scores.size else 0, len(LEVELS), len(MEASURES)))
    for draw in drawn:
        cells = np.ix_(*(random.integers(size, size=size) for size in scores.shape))
        draw[:] = _both_levels(scores[cells], ratings[cells])
    summary_level, system_level = (
        {name: _estimate(values[i], drawn[:, level, i]) for i, name in enumerate(MEASURES)}
        for level, values in enumerate(_both_levels(scores, ratings))
    )
    accuracy = pairwise_accuracy(zip(scores, ratings, strict=True))
    return Agreement(summary_level, system_level, accuracy)


def compare_metrics(
    first: Table, second: Table, human: Table, *, resamples: int = 1000, seed: int = 0
) -> dict[str, dict[str, Difference]]:
    """By level and measure: the first's agreement minus the second's, with a two-sided p."""
    one, other, ratings = (table.values for table in align(first, second, human))
    observed = _both_levels(one, ratings) - _both_levels(other, ratings)
    one, other = _standardised(one), _standardised(other)
    random = np.random.default_rng(seed)
    as_large, defined = np.ones_like(observed), np.ones_like(observed)
    for _ in range(resamples):
        swap = random.random(one.shape) < 0.5
        mixed = _both_levels(np.where(swap, other, one), ratings)
        mixed -= _both_levels(np.where(swap, one, other), ratings)
        as_large += np.abs(mixed) >= np.abs(observed) - 1e-9
        defined += ~np.isnan(mixed)
    p = np.where(np.isnan(observed), np.nan, as_large / defined)
    return {
        level: {
            name: Difference(float(observed[row, column]), float(p[row, column]))
            for column, name in enumerate(MEASURES)
        }
        for row, level in enumerate(LEVELS)
    }


def mean_with_interval(
    values: Sequence[float] | np.ndarray, *, resamples: int = 1000, seed: int = 0
) -> Estimate:
    """A system's mean over topics, with a percentile bootstrap interval as ROUGE reports it."""
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return Estimate(float(sample[0]) if len(sample) else NAN)
    random = np.random.default_rng(seed)
    step = max(1, 1_000_000 // len(sample))
    sizes = [(min(step, resamples - done), len(sample)) for done in range(0, resamples, step)]
    means = [random.choice(sample, size).mean(axis=1) for size in sizes]
    return _estimate(sample.mean(), np.concatenate(means))


def approximate_randomisation(
    first: Sequence[float] | np.ndarray,
    second: Sequence[float] | np.ndarray,
    *,
    rounds: int = 10_000,
    seed: int = 0,
) -> float:
    """The two-sided p of the mean difference between two systems' values, paired by topic."""
    differences = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    differences = differences[~np.isnan(differences)]
    random = np.random.default_rng(seed)
    bar = abs(differences.sum()) - 1e-12
    as_large = sum(
        abs(differences @ (2 * random.integers(2, size=len(differences)) - 1)) >= bar
        for _ in range(rounds)
    )
    return (int(as_large) + 1) / (rounds + 1)


def _both_levels(scores: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    system_level = by_row(column_means(scores)[None], column_means(ratings)[None])[0]
    return np.array([column_means(by_row(scores, ratings)), system_level])


def _estimate(value: float, drawn: np.ndarray) -> Estimate:
    drawn = drawn[~np.isnan(drawn)]
    if np.isnan(value) or not len(drawn):
        return Estimate(float(value))
    return Estimate(float(value), *np.percentile(drawn, [2.5, 97.5]).tolist())


def _standardised(values: np.ndarray) -> np.ndarray:
    if not values.size:
        return values
    return (values - np.nanmean(values)) / (np.nanstd(values) or 1.0)
