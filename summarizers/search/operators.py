"""The GA's crossover and mutation, compiled. Each makes a whole brood of valid sets in one call.

A set is a sorted row padded with -1. Chance comes only from the generator that is passed in.
"""

import numpy as np
from numba import njit

from summarizers.search.space import Rules

# Draws that may fail in a row before the candidates are tried one by one.
_PATIENCE = 12
# How often a set that is full leaves the rest of its budget unused.
_CONTENT = 0.1


@njit(cache=True)
def populate(
    count: int, width: int, rules: Rules, proposals: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    brood = np.full((count, width), -1, np.int32)
    for row in brood:
        _top_up(row, 0, 0, rules, proposals, rng)
    return brood


@njit(cache=True)
def mate(
    parents: np.ndarray, count: int, rules: Rules, proposals: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each child draws from two parents' sentences, and likelier keeps those that both hold."""
    width = parents.shape[1]
    brood = np.full((count, width), -1, np.int32)
    pool = np.empty(2 * width, np.int32)
    for row in brood:
        pooled = 0
        for _ in range(2):
            for sentence in parents[_below(len(parents), rng)]:
                if sentence < 0:
                    break
                pool[pooled] = sentence
                pooled += 1
        size, words = 0, 0
        for left in range(pooled, 0, -1):
            place = _below(left, rng)
            size, words = _add(row, size, words, pool[place], rules)
            pool[place] = pool[left - 1]
        _top_up(row, size, words, rules, proposals, rng)
    return brood


@njit(cache=True)
def mutate(
    parents: np.ndarray, count: int, rules: Rules, proposals: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each mutant takes in a new sentence, and keeps as many of its parent's as still fit."""
    brood = np.full((count, parents.shape[1]), -1, np.int32)
    for row in brood:
        pool = parents[_below(len(parents), rng)].copy()
        size, words = _add(row, 0, 0, proposals[_below(len(proposals), rng)], rules)
        for left in range((pool >= 0).sum(), 0, -1):
            place = _below(left, rng)
            size, words = _add(row, size, words, pool[place], rules)
            pool[place] = pool[left - 1]
        _top_up(row, size, words, rules, proposals, rng)
    return brood


@njit(cache=True, inline="always")
def _below(limit: int, rng: np.random.Generator) -> int:
    return int(rng.random() * limit)


@njit(cache=True, inline="always")
def _add(row: np.ndarray, size: int, words: int, sentence: int, rules: Rules) -> tuple[int, int]:
    """Insert the sentence in order if the rules allow it. Gives the new size and words."""
    total = words + rules.lengths[sentence]
    if rules.overrun:
        last = max(sentence, row[size - 1]) if size else sentence
        allowed = total - rules.lengths[last] < rules.budget
    else:
        allowed = total <= rules.budget
    allowed = allowed and size < len(row)
    if allowed:
        for place in range(size):
            allowed &= row[place] != sentence
        for entry in range(rules.repeat_starts[sentence], rules.repeat_starts[sentence + 1]):
            for place in range(size):
                allowed &= row[place] != rules.repeats[entry]
    if allowed:
        place = size
        while place and row[place - 1] > sentence:
            row[place] = row[place - 1]
            place -= 1
        row[place] = sentence
        size, words = size + 1, total
    return size, words


@njit(cache=True)
def _top_up(
    row: np.ndarray,
    size: int,
    words: int,
    rules: Rules,
    proposals: np.ndarray,
    rng: np.random.Generator,
) -> None:
    if words >= rules.least and rng.random() < _CONTENT:
        return
    failures = 0
    while failures < _PATIENCE:
        before = size
        size, words = _add(row, size, words, proposals[_below(len(proposals), rng)], rules)
        failures = 0 if size > before else failures + 1
    start = _below(len(proposals), rng)
    for step in range(len(proposals)):
        if words >= rules.least:
            return
        size, words = _add(row, size, words, proposals[(start + step) % len(proposals)], rules)
