"""What a source shows of each word and bigram, from which their importance is learned."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from summarizers.theta.features.index import NgramTable, TopicIndex

# Columns of the traits. Those from _CONTEXT on describe the sentences that hold the n-gram.
_TF, _DF, _TITLE, _QUERY, _SIZE, _CONTEXT = 0, 1, 3, 4, 6, 7
_STOP, _CAPITAL, _FORM = -4, -3, slice(-4, None)
_TYPICAL_SOURCE, _TYPICAL_SENTENCE = 15_000, 25


class Traits(NamedTuple):
    """Rows follow the index's tables of all words and all bigrams."""

    words: np.ndarray
    bigrams: np.ndarray
    bigram_words: np.ndarray
    spelling: np.ndarray  # the words' stems, a line each, in UTF-8

    @property
    def stems(self) -> list[str]:
        return self.spelling.tobytes().decode().split("\n")[: len(self.words)]

    def specificity(self) -> tuple[np.ndarray, np.ndarray]:
        """Much like an IDF, for each word and each bigram; 0 for stop words."""
        content = self.words[:, _STOP] < 0.5
        return (
            content * _rarity(self.words),
            content[self.bigram_words].any(axis=1) * _rarity(self.bigrams),
        )

    def word_design(self, rows: np.ndarray | slice) -> np.ndarray:
        traits = self.words[rows].astype(np.float32)
        return np.column_stack([_with_interactions(traits[:, :-4]), traits[:, _FORM]])

    def bigram_design(self, rows: np.ndarray | slice) -> np.ndarray:
        """A bigram's own traits, and those of its content words and stop words apart."""
        own = self.bigrams[rows].astype(np.float32)
        first, second = self.words.astype(np.float32)[self.bigram_words[rows].T]
        stop_first, stop_second = first[:, [_STOP]], second[:, [_STOP]]
        ones, others = (each[:, [_TF, _DF, _TITLE, _QUERY]] for each in (first, second))
        return np.column_stack(
            [
                _with_interactions(own),
                first[:, _FORM],
                second[:, _FORM],
                first[:, _CAPITAL] * second[:, _CAPITAL],
                stop_first * stop_second,
                stop_first * stop_second * own[:, [_DF]],
                (stop_first + stop_second) * own[:, [_DF]],
                ones * (1 - stop_first) + others * (1 - stop_second),
                ones * stop_first + others * stop_second,
                np.minimum(ones, others),
            ]
        )


def _rarity(traits: np.ndarray) -> np.ndarray:
    size, frequency = np.exp(traits[:, [_SIZE, _TF]].astype(float)).T
    return np.log1p(size * _TYPICAL_SOURCE / _TYPICAL_SENTENCE / frequency)


def _with_interactions(traits: np.ndarray) -> np.ndarray:
    """The more often an n-gram occurs, the more its contexts say about it."""
    return np.column_stack(
        [traits, traits[:, [_TF, _DF]] == 0, traits[:, _CONTEXT:] * traits[:, [_TF]]]
    )


def traits_of(index: TopicIndex) -> Traits:
    words, bigrams = (index.table(order, content_only=False) for order in (1, 2))
    contexts = _sentence_traits(index)
    forms = [_mean(words, form) for form in _word_forms(index).T]
    # Half precision keeps prepared topics small; scoring rounds alike, so the values agree.
    return Traits(
        np.column_stack([*_ngram_traits(index, words, contexts), *forms]).astype(np.float16),
        np.column_stack(_ngram_traits(index, bigrams, contexts)).astype(np.float16),
        bigrams.stems().astype(np.int32),
        np.frombuffer("\n".join(index.vocabulary).encode(), np.uint8),
    )


def _ngram_traits(index: TopicIndex, table: NgramTable, contexts: np.ndarray) -> list[np.ndarray]:
    size = len(table.keys)
    headlines = [passage for each in index.source.documents for passage in index.split(each.title)]
    return [
        np.log(np.maximum(table.term_frequency, 1)),
        np.log(np.maximum(table.document_frequency, 1)),
        table.document_frequency / max(len(index.source.documents), 1),
        table.in_title > 0,
        table.in_query > 0,
        np.log1p(table.count(table.rows(index.tokenize(headlines)).ids)[:size]),
        np.full(size, np.log(max(len(index.tokens.stems), 1) / _TYPICAL_SOURCE)),
        *(_mean(table, context[table.sentence_of]) for context in contexts.T),
    ]


def _mean(table: NgramTable, by_occurrence: np.ndarray) -> np.ndarray:
    totals = np.bincount(table.ids, by_occurrence, minlength=len(table.keys))
    return totals / np.maximum(table.term_frequency, 1)


def _word_forms(index: TopicIndex) -> np.ndarray:
    """For each token: whether it is a stop word, a name or a number, and its length."""
    forms = []
    for passage in index.passages:
        inside = passage.text[1:]
        forms += [
            (word.capitalize() in inside or word.upper() in inside, word[0].isdigit(), len(word))
            for word in passage.words
        ]
    named, numeric, length = np.array(forms, dtype=float).reshape(-1, 3).T
    stop = index.tokens.stop
    return np.column_stack([stop, named * (1 - numeric) * ~stop, numeric, np.log(length)])


def _sentence_traits(index: TopicIndex) -> np.ndarray:
    """How near each source sentence is to the query and to the rest, and where it stands."""
    source, table = index.source, index.table(1, content_only=True)
    idf = np.log((len(source.sentences) + 1) / np.maximum(table.sentence_frequency, 1))
    vectors = _unit_vectors(table, idf, len(source.sentences))
    asked = _relative(vectors @ (idf * (table.in_title + table.in_query > 0)))
    document_sizes = np.bincount(source.document_of)[source.document_of]
    positions = np.array([each.position for each in source.sentences], dtype=float)
    return np.column_stack(
        [
            asked,
            _relative(vectors @ vectors.sum(axis=0)),
            _relative(vectors @ (vectors.T @ asked**2)),
            _relative(np.bincount(source.document_of, asked)[source.document_of] / document_sizes),
            _relative(1 / document_sizes),
            positions == 0,
            1 / np.sqrt(1 + positions),
            ['"' in each.text or not each.fit for each in source.sentences],
            np.log(np.maximum(source.lengths, 1) / _TYPICAL_SENTENCE),
            [each.starts_paragraph for each in source.sentences],
        ]
    )


def _unit_vectors(table: NgramTable, idf: np.ndarray, sentences: int) -> sparse.csr_array:
    cells = (np.ones(len(table.ids)), (table.sentence_of, table.ids))
    vectors = sparse.csr_array(cells, shape=(sentences, len(table.keys)))
    vectors.data = idf[vectors.indices]
    lengths = np.sqrt((vectors * vectors).sum(axis=1))
    vectors.data = vectors.data / np.repeat(lengths, np.diff(vectors.indptr))
    return vectors


def _relative(values: np.ndarray) -> np.ndarray:
    """As a multiple of the mean, capped so that one odd sentence cannot dominate."""
    total = values.sum()
    return np.minimum(values * len(values) / total, 10) if total > 0 else np.ones(len(values))
