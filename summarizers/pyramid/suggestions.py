"""Ranking a pyramid's SCUs for a selected text, by the wording that they share with it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from summarizers.pyramid.units import Content, Span, quote
from summarizers.text import split_sentences, stems, words

# Fitted on half of the DUC 2006 pyramids by `python -m benchmarks.suggestions --fit`.
WEIGHTS = {
    "stems shared with the closest wording": 5.8,
    "letters shared with all wordings": 2.7,
    "letters shared with the label": 3.0,
    "letters shared with the contributors' sentences": 5.9,
    "letters that the selection's sentence shares with all wordings": 4.8,
    "logarithm of the weight": 0.6,
}
_RUN = 4


class Suggester:
    """Reads only the pyramid, so it tells an annotator nothing of other people's matches."""

    def __init__(self, pyramid: Content, language: str = "en") -> None:
        self.uids = [scu.uid for scu in pyramid.scus]
        self._language = language
        places = split_sentences(pyramid.text, language)
        wordings = [(scu.label, *pyramid.wordings(scu)) for scu in pyramid.scus]
        sentences = [
            (scu.label, *(_around(pyramid.text, places, each.parts) for each in scu.contributors))
            for scu in pyramid.scus
        ]
        letter_runs = cache(partial(_letter_runs, language=language))
        self._stems = _Index(wordings, partial(stems, language=language))
        self._letters = _Index(wordings, letter_runs)
        self._sentences = _Index(sentences, letter_runs)
        self._log_weights = np.log([max(scu.weight, 1) for scu in pyramid.scus])

    def features(self, text: str, parts: Sequence[Span]) -> np.ndarray:
        """A row for each SCU, and a column for each of WEIGHTS."""
        selection = quote(text, parts, " ")
        sentence = _around(text, split_sentences(text, self._language), parts)
        runs, runs_around = (_letter_runs(each, self._language) for each in (selection, sentence))
        letters = self._letters.cosines(runs)
        return np.column_stack(
            [
                self._stems.cosines(stems(selection, self._language)).closest,
                letters.pooled,
                letters.label,
                self._sentences.cosines(runs).pooled,
                self._letters.cosines(runs_around).pooled,
                self._log_weights,
            ]
        )

    def rank(self, text: str, parts: Sequence[Span]) -> list[int]:
        """Every SCU's id, the likeliest first, for the selected `parts` of a text."""
        if not self.uids:
            return []
        scores = self.features(text, parts) @ np.array(list(WEIGHTS.values()))
        return [self.uids[at] for at in np.argsort(-scores, kind="stable")]


class _Cosines(NamedTuple):
    pooled: np.ndarray
    label: np.ndarray
    closest: np.ndarray


class _Index:
    """TF·IDF vectors in an inverted index: for each SCU its wordings pooled, then each alone."""

    def __init__(
        self, wordings: Sequence[Sequence[str]], terms: Callable[[str], list[str]]
    ) -> None:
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

    def cosines(self, terms: Sequence[str]) -> _Cosines:
        totals = [0.0] * self._size
        known = Counter(self._idf.keys() & terms)
        for term, value in sorted(self._unit_vector(known).items()):
            for row, other in self._postings[term]:
                totals[row] += value * other
        cosines = np.array(totals)
        pooled, label = cosines[self._pooled_at], cosines[self._pooled_at + 1]
        cosines[self._pooled_at] = 0
        return _Cosines(pooled, label, np.maximum.reduceat(cosines, self._pooled_at))

    def _unit_vector(self, bag: Counter[str]) -> dict[str, float]:
        values = {term: (1 + math.log(count)) * self._idf[term] for term, count in bag.items()}
        length = math.hypot(*values.values())
        return {term: value / length for term, value in values.items()}


def _letter_runs(text: str, language: str) -> list[str]:
    """They match across misspellings, compounds and forms that a stemmer leaves apart."""
    line = f" {' '.join(words(text, language))} "
    return [line[at : at + _RUN] for at in range(len(line) - _RUN + 1)]


def _around(text: str, sentences: Sequence[Span], parts: Sequence[Span]) -> str:
    touched = [(a, b) for a, b in sentences if any(a < end and start < b for start, end in parts)]
    return quote(text, touched, " ")
