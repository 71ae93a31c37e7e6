"""θ's features. One definition measures stored texts and the GA's sets of sentences alike."""

from collections.abc import Callable, Sequence

import numpy as np

from summarizers.theta.features.index import Sentences
from summarizers.theta.features.names import ORDERS, SEMANTIC, STYLE, ngram_names
from summarizers.theta.features.ngrams import NgramFeatures
from summarizers.theta.features.semantic import SemanticFeatures
from summarizers.theta.features.style import StyleFeatures

Group = Callable[[np.ndarray], np.ndarray]


class Measurer:
    """Gives each set of a population the named features. Only the groups named are computed."""

    def __init__(self, sentences: Sentences, names: Sequence[str]) -> None:
        self.groups: list[tuple[list[str], Group]] = []
        for order in ORDERS:
            if set(names) & set(ngram_names(order)):
                self.groups.append((ngram_names(order), NgramFeatures(sentences, order)))
        if set(names) & set(STYLE):
            self.groups.append((list(STYLE), StyleFeatures(sentences)))
        if set(names) & set(SEMANTIC):
            self.groups.append((list(SEMANTIC), SemanticFeatures(sentences)))
        computed = [name for its_names, _ in self.groups for name in its_names]
        self._columns = np.array([computed.index(name) for name in names])

    def __call__(self, population: np.ndarray) -> np.ndarray:
        return np.hstack([group(population) for _, group in self.groups])[:, self._columns]

    def single(self, name: str, sign: float) -> Callable[[np.ndarray], np.ndarray]:
        """One feature, or its negative, as an objective."""
        names, group = next(each for each in self.groups if name in each[0])
        column = names.index(name)
        return lambda population: sign * group(population)[:, column]
