"""A population is an int32 matrix: a row of sentence indices for each set, padded with -1."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

Objective = Callable[[np.ndarray], np.ndarray]
"""Gives each row of a population a value, higher being better. A row may be empty."""


def population_of(sets: Sequence[Sequence[int]], width: int = 1) -> np.ndarray:
    population = np.full((len(sets), max([width, *map(len, sets)])), -1, dtype=np.int32)
    for row, chosen in zip(population, sets, strict=True):
        row[: len(chosen)] = chosen
    return population


def extensions(chosen: Sequence[int], additions: np.ndarray) -> np.ndarray:
    """The population of `chosen` with each addition in turn."""
    population = np.empty((len(additions), len(chosen) + 1), dtype=np.int32)
    population[:, :-1] = chosen
    population[:, -1] = additions
    return population


def members(population: np.ndarray, sentences: int) -> sparse.csr_array:
    """A 0/1 matrix of sets by sentences. Times a matrix of counts, it gives each set's counts."""
    present = population >= 0
    starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    return sparse.csr_array(
        (np.ones(starts[-1]), population[present], starts), shape=(len(population), sentences)
    )
