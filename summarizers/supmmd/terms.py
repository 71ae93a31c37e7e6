"""Counting terms by sentence, and weighting them by inverse sentence frequency (ISF)."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat
from typing import Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Terms:
    """One kind of term in a run of sentences. `sequence` holds every occurrence's column."""

    columns: dict[str, int]
    sequence: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], known: Iterable[str] = ()) -> Self:
        """The `known` terms take the first columns, so that two sets of counts line up."""
        occurrences = list(chain.from_iterable(sentences))
        distinct = dict.fromkeys(chain(known, occurrences))
        columns = dict(zip(distinct, range(len(distinct)), strict=True))
        sequence = np.fromiter(map(columns.__getitem__, occurrences), np.int32, len(occurrences))
        return cls(columns, sequence, np.cumsum([0, *map(len, sentences)], dtype=np.int32))

    @cached_property
    def counts(self) -> sparse.csr_array:
        ones = np.ones(len(self.sequence), np.float32)
        shape = (len(self.starts) - 1, len(self.columns))
        counts = sparse.csr_array((ones, self.sequence, self.starts), shape=shape, copy=True)
        counts.sum_duplicates()
        return counts

    @cached_property
    def presence(self) -> sparse.csr_array:
        return self.counts.sign()

    @cached_property
    def sentence_frequencies(self) -> np.ndarray:
        return np.bincount(self.counts.indices, minlength=len(self.columns))

    def mask(self, terms: Iterable[str]) -> np.ndarray:
        """Marks the columns of these terms."""
        mask = np.zeros(len(self.columns), dtype=bool)
        mask[[self.columns[term] for term in terms if term in self.columns]] = True
        return mask

    def look_up(self, table: Mapping[str, float]) -> np.ndarray:
        """The table's number for each column, or zero."""
        return np.fromiter(map(table.get, self.columns, repeat(0)), float, len(self.columns))


@dataclass(frozen=True)
class Frequencies:
    """How many training sentences hold each term, for the terms that topics share."""

    sentences: int = 0
    counts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, topics: Sequence[Terms]) -> Self:
        in_topics: Counter[str] = Counter()
        in_sentences: Counter[str] = Counter()
        for terms in topics:
            in_topics.update(terms.columns.keys())
            counts = terms.sentence_frequencies.tolist()
            in_sentences.update(dict(zip(terms.columns, counts, strict=True)))
        shared = {term: in_sentences[term] for term, count in in_topics.items() if count > 1}
        return cls(sum(len(terms.starts) - 1 for terms in topics), shared)

    def elsewhere(self, terms: Terms, *, counted: bool) -> np.ndarray:
        """Each term's sentences in other topics. A training topic is `counted` already."""
        counts = terms.look_up(self.counts)
        return (counts - terms.sentence_frequencies).clip(0) if counted else counts


def inverse_frequency(counts: np.ndarray, sentences: int) -> np.ndarray:
    """ISF scaled to a maximum of 1, which a term in two sentences has."""
    return (1 + np.log((2 + sentences) / (1 + counts.clip(2)))) / (1 + np.log((2 + sentences) / 3))


def unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    norms = np.sqrt(rows.power(2).sum(axis=1))
    scaled = rows.copy()
    scaled.data /= np.repeat(np.where(norms > 0, norms, 1), np.diff(rows.indptr))
    scaled.eliminate_zeros()
    return scaled
