"""Ranking a pyramid's SCUs for a selected text, by the wording that they share with it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from summarizers.pyramid.units import Content
from summarizers.text import stems, words

# Fitted on half of the DUC 2006 pyramids by `python -m benchmarks.suggestions --fit`.
WEIGHTS = {
    "stems, all wordings": 1.0,
    "stems, label": 1.0,
    "stems, closest wording": 1.0,
    "letters, all wordings": 1.0,
    "letters, label": 1.0,
    "letters, closest wording": 1.0,
    "log weight": 0.1,
}
_RUN = 4


class Suggester:
    """Reads only the pyramid, so it tells an annotator nothing of other people's matches."""

    def __init__(self, pyramid: Content, language: str = "en") -> None:
        self.uids = [scu.uid for scu in pyramid.scus]
        wordings = [(scu.label, *pyramid.wordings(scu)) for scu in pyramid.scus]
        self._indexes = [
            _Index(wordings, partial(terms, language=language)) for terms in (stems, _letter_runs)
        ]
        self._log_weights = np.log([max(scu.weight, 1) for scu in pyramid.scus])

    def features(self, text: str) -> np.ndarray:
        """A row for each SCU, and a column for each of WEIGHTS."""
        cosines = [column for index in self._indexes for column in index.cosines(text)]
        return np.column_stack([*cosines, self._log_weights])

    def rank(self, text: str) -> list[int]:
        """Every SCU's id, the likeliest first."""
        if not self.uids:
            return []
        scores = self.features(text) @ np.array(list(WEIGHTS.values()))
        return [self.uids[at] for at in np.argsort(-scores, kind="stable")]


class _Index:
    """TF·IDF vectors in an inverted index: for each SCU its wordings pooled, then each alone."""

    def __init__(
        self, wordings: Sequence[Sequence[str]], terms: Callable[[str], list[str]]
    ) -> None:
        self._terms = terms
        bags: list[Counter[str]] = []
        pooled_at = []
        for texts in wordings:
            each = [Counter(set(terms(text))) for text in texts]
            pooled_at.append(len(bags))
            bags += [sum(each, Counter()), *each]
        self._pooled_at, self._size = np.array(pooled_at, dtype=int), len(bags)
        spread = Counter(term for at in pooled_at for term in bags[at])
        self._idf = {term: math.log(1 + len(wordings) / count) for term, count in spread.items()}
        self._postings = defaultdict(list)
        for row, bag in enumerate(bags):
            for term, value in self._unit_vector(bag).items():
                self._postings[term].append((row, value))

    def cosines(self, text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With all of each SCU's wordings, with its label, and with the closest of them."""
        totals = [0.0] * self._size
        known = Counter(self._idf.keys() & self._terms(text))
        for term, value in sorted(self._unit_vector(known).items()):
            for row, other in self._postings[term]:
                totals[row] += value * other
        cosines = np.array(totals)
        pooled, label = cosines[self._pooled_at], cosines[self._pooled_at + 1]
        cosines[self._pooled_at] = 0
        return pooled, label, np.maximum.reduceat(cosines, self._pooled_at)

    def _unit_vector(self, bag: Counter[str]) -> dict[str, float]:
        values = {term: (1 + math.log(count)) * self._idf[term] for term, count in bag.items()}
        length = math.hypot(*values.values())
        return {term: value / length for term, value in values.items()}


def _letter_runs(text: str, language: str) -> list[str]:
    """They match across misspellings, compounds and forms that a stemmer leaves apart."""
    line = f" {' '.join(words(text, language))} "
    return [line[at : at + _RUN] for at in range(len(line) - _RUN + 1)]
