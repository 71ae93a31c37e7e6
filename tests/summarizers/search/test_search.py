import itertools
import random

import numpy as np
import pytest

from summarizers import Document, Topic
from summarizers.search import Space, evolve, genetic, greedy, members, population_of, search, swaps
from summarizers.text import analyse

METHODS = ["greedy", "genetic", "swaps"]


def source_of(sentences):
    return analyse(Topic("t", (Document("d", "\n\n".join(sentences)),)))


def source_with_lengths(lengths):
    """Sentences that share no word."""
    return source_of(
        " ".join(f"Word{number}x{place}" for place in range(length - 1)) + f" ends{number}."
        for number, length in enumerate(lengths)
    )


def additive(values):
    return lambda population: members(population, len(values)) @ np.asarray(values, float)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(6))
def test_an_extract_is_full_and_never_over_whatever_the_objective_prefers(method, seed):
    rng = np.random.default_rng(seed)
    source = source_with_lengths(rng.integers(5, 45, size=25))
    objective = additive(rng.normal(-1, 1, size=25))
    chosen = search(objective, Space.of(source, 60), method, generations=10)
    assert 48 <= source.lengths[chosen].sum() <= 60
    assert len(set(chosen)) == len(chosen)


@pytest.mark.parametrize("method", METHODS)
def test_a_favourite_gives_way_when_it_blocks_a_full_extract(method):
    source = source_with_lengths([30, 25, 45])
    assert search(additive([9, 1, 1]), Space.of(source, 50), method, generations=5) == [2]


@pytest.mark.parametrize("method", METHODS)
def test_with_overrun_only_the_last_sentence_passes_the_budget(method):
    source = source_with_lengths([20, 9, 30, 8, 25, 6])
    space = Space.of(source, 30, overrun=True)
    chosen = sorted(search(additive(source.lengths), space, method, generations=10))
    assert source.lengths[chosen[:-1]].sum() < 30 < source.lengths[chosen].sum()


@pytest.mark.parametrize("method", METHODS)
def test_two_sentences_that_say_the_same_are_never_both_chosen(method):
    source = source_of(
        [
            "The dam above Kelso broke on Monday, flooding forty farms.",
            "Forty farms were flooded when the Kelso dam broke.",
            "Engineers had warned the council about cracks last spring.",
        ]
    )
    chosen = search(additive([5, 4, 1]), Space.of(source, 20), method, generations=10)
    assert sorted(chosen) == [0, 2]


def test_the_ga_finds_the_optimum_that_greedy_misses():
    lengths, values = [24, 20, 20, 16, 7, 9, 13], [10, 8, 8, 3, 1, 1, 2]
    space, objective = Space.of(source_with_lengths(lengths), 40), additive(values)
    valid = [
        list(chosen)
        for size in range(1, 5)
        for chosen in itertools.combinations(range(7), size)
        if 32 <= space.words(chosen) <= 40
    ]
    best = valid[np.argmax(objective(population_of(valid)))]
    assert genetic(objective, space) == best != sorted(greedy(objective, space))


def test_swaps_exchange_a_poor_sentence_for_a_better_one():
    space = Space.of(source_with_lengths([10, 10, 10, 10]), 20)
    assert sorted(swaps(additive([1, 2, 3, 4]), space, [0, 1])) == [2, 3]


def test_a_seed_repeats_a_run_and_leaves_the_global_generator_alone():
    space = Space.of(source_with_lengths([6] * 60), 40)
    objective = additive(np.arange(60))
    state = random.getstate()
    first, again, other = (evolve(objective, space, generations=3, seed=s) for s in (1, 1, 2))
    assert first == again != other
    assert random.getstate() == state


def test_no_set_is_evaluated_twice():
    seen = []

    def objective(population):
        seen.extend(map(bytes, population))
        return additive(np.arange(12))(population)

    evolve(objective, Space.of(source_with_lengths([6] * 12), 20), generations=30)
    assert len(seen) == len(set(seen)) > 50


def test_the_ga_never_ends_below_a_set_that_it_started_from():
    space = Space.of(source_with_lengths([6] * 60), 24)
    start = [56, 57, 58, 59]
    assert genetic(additive(np.arange(60)), space, generations=1, starts=[start]) == start
