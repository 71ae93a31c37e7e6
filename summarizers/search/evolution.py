"""The genetic algorithm of Peyrard and Eckle-Kohler (2016), on DEAP.

DEAP holds the individuals and selects among them. Its stock variation draws from the global
`random`, so the toolbox holds our own operators, bound to one seeded generator.
"""

from collections.abc import Sequence

import numpy as np
from deap import base, tools

from summarizers.search import operators
from summarizers.search.population import Objective, population_of
from summarizers.search.space import Space

SURVIVAL, REPRODUCTION, MUTATION = 0.4, 0.4, 0.2
# Generations with nothing new in them, after which a small space counts as exhausted.
_BARREN = 10
# A guide's first few are proposed about equally, and all beyond some rank equally seldom.
_FAVOURITES, _RANKS_TOLD_APART = 20, 1000


class Fitness(base.Fitness):
    """A full extract beats any that falls short; after that the objective decides."""

    weights = (1.0, 1.0)


class Individual:
    __slots__ = ("fitness", "sentences")

    def __init__(self, sentences: np.ndarray, full: bool, value: float) -> None:
        self.sentences = sentences
        self.fitness = Fitness((full, value))


def genetic(
    objective: Objective,
    space: Space,
    *,
    population: int = 50,
    generations: int = 200,
    seed: int = 0,
    guide: np.ndarray | None = None,
    starts: Sequence[Sequence[int]] = (),
) -> list[int]:
    """The best set that the GA finds."""
    final = evolve(
        objective,
        space,
        population=population,
        generations=generations,
        seed=seed,
        guide=guide,
        starts=starts,
    )
    return space.complete(final[0], guide)


def evolve(
    objective: Objective,
    space: Space,
    *,
    population: int = 50,
    generations: int = 200,
    seed: int = 0,
    guide: np.ndarray | None = None,
    starts: Sequence[Sequence[int]] = (),
) -> list[list[int]]:
    """The last generation: distinct sets, best first.

    `guide` scores each sentence of the source; those that score higher are proposed more often.
    `starts` join the first generation. No set is evaluated twice.
    """
    toolbox = _toolbox(objective, space, population, seed, guide)
    first = toolbox.populate()
    given = population_of([sorted(chosen) for chosen in starts], first.shape[1])
    living = toolbox.evaluate(np.concatenate([given, first]))
    barren = 0
    for _ in range(generations):
        survivors = toolbox.select(living)
        parents = np.array([individual.sentences for individual in survivors])
        born = toolbox.evaluate(np.concatenate([toolbox.mate(parents), toolbox.mutate(parents)]))
        living = survivors + born
        barren = 0 if born else barren + 1
        if barren == _BARREN:
            break
    rows = (individual.sentences for individual in tools.selBest(living, population))
    return [row[row >= 0].tolist() for row in rows]


def _toolbox(
    objective: Objective, space: Space, population: int, seed: int, guide: np.ndarray | None
) -> base.Toolbox:
    bound = {
        "rules": space.rules,
        "proposals": _proposals(space.candidates, guide),
        "rng": np.random.default_rng(seed % 2**64),
    }
    survivors, children, mutants = (
        max(1, round(share * population)) for share in (SURVIVAL, REPRODUCTION, MUTATION)
    )
    toolbox = base.Toolbox()
    toolbox.register("populate", operators.populate, population, space.width, **bound)
    toolbox.register("select", tools.selBest, k=survivors)
    toolbox.register("mate", operators.mate, count=children, **bound)
    toolbox.register("mutate", operators.mutate, count=mutants, **bound)
    toolbox.register("evaluate", _evaluate_new, objective=objective, space=space, seen=set())
    return toolbox


def _proposals(candidates: np.ndarray, guide: np.ndarray | None) -> np.ndarray:
    """The candidates to draw from evenly, with the guide's favourites listed many times."""
    if guide is None:
        return candidates
    best_first = candidates[np.argsort(-guide[candidates], kind="stable")]
    ranks = np.arange(len(candidates)) + _FAVOURITES
    copies = np.ceil((min(ranks[-1], _RANKS_TOLD_APART) / ranks) ** 1.5).astype(np.int64)
    return np.repeat(best_first, copies)


def _evaluate_new(
    brood: np.ndarray, objective: Objective, space: Space, seen: set[int]
) -> list[Individual]:
    new = []
    for place, row in enumerate(brood):
        if (key := hash(row.tobytes())) not in seen:
            seen.add(key)
            new.append(place)
    if not new:
        return []
    brood = brood[new]
    full = (space.lengths[brood] * (brood >= 0)).sum(axis=1) >= space.least
    return list(map(Individual, brood, full.tolist(), objective(brood).tolist()))
