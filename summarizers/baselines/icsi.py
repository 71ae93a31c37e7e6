"""ICSI (Gillick and Favre 2009): cover the bigrams that the most documents hold."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from summarizers.baselines.base import Objective
from summarizers.baselines.coverage import Covering, covered_worth
from summarizers.baselines.terms import TermCounts, content_bigrams, content_words
from summarizers.errors import InputError
from summarizers.text import Source
from summarizers.topics import Topic

FEWEST_DOCUMENTS = 3  # that a bigram must be in, where enough of them are
FEWEST_CONCEPTS = 10


@dataclass
class ICSI(Covering):
    # Added to a concept's weight for each document that opens with it. 0 is the 2009 paper's ILP.
    opening_bonus: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.opening_bonus < 0:
            raise InputError(f"The opening_bonus must be 0 or more, not {self.opening_bonus}.")

    def _concepts(self, topic: Topic, source: Source) -> tuple[Objective, np.ndarray]:
        terms, weights = _weighted_concepts(source)
        opens = np.array([sentence.position == 0 for sentence in source.sentences])
        payments = (weights + self.opening_bonus * (opens @ terms.rows.sign()) * (weights > 0))[
            None
        ]
        value = partial(covered_worth, payments=payments)
        return Objective(terms.rows, terms.of_texts, value), payments


def _weighted_concepts(source: Source) -> tuple[TermCounts, np.ndarray]:
    """A small source shares few bigrams between documents; then sentences count, then words."""
    bigrams = TermCounts(source, content_bigrams)
    documents = bigrams.document_frequencies()
    for counts, least in (
        (documents, FEWEST_DOCUMENTS),
        (documents, 2),
        (bigrams.sentence_frequencies(), 2),
    ):
        if (counts >= least).sum() >= FEWEST_CONCEPTS:
            return bigrams, counts * (counts >= least)
    words = TermCounts(source, content_words)
    return words, words.sentence_frequencies()
