"""Counting the n-grams that many texts share with a topic's references, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, count, repeat

import numpy as np

from summarizers.metrics.tokens import Line, Tokenizer

# A pattern gives the offsets of an n-gram's words. The last unigram is left out of SU4, as in
# Perl, by asking that a word follow it.
Pattern = tuple[tuple[int, ...], int]
SKIP_BIGRAMS: tuple[Pattern, ...] = (((0,), 1), *(((0, gap), gap) for gap in range(1, 6)))


def contiguous(n: int) -> tuple[Pattern, ...]:
    return ((tuple(range(n)), n - 1),)


@dataclass(frozen=True)
class Encoded:
    """Texts as one run of word numbers. Words that no reference has all share the number 1."""

    words: np.ndarray
    line_ends: np.ndarray  # in words, from a leading 0
    text_ends: np.ndarray  # in lines, from a leading 0
    base: int  # above every word's number

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.line_ends[self.text_ends])

    @cached_property
    def text_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def following(self) -> np.ndarray:
        """How many words come after each one in its text."""
        return np.cumsum(self.lengths)[self.text_of] - np.arange(len(self.words)) - 1


@lru_cache(maxsize=4)
def encode(
    references: tuple[str, ...], texts: tuple[str, ...], tokenizer: Tokenizer
) -> tuple[Encoded, Encoded]:
    """Cached, since one metric after another is asked of the same texts."""
    return encode_lines(list(map(tokenizer.lines, references)), list(map(tokenizer.lines, texts)))


def encode_lines(
    references: Sequence[Sequence[Line]], texts: Sequence[Sequence[Line]]
) -> tuple[Encoded, Encoded]:
    known = dict.fromkeys(chain.from_iterable(chain.from_iterable(references)))
    numbers = dict(zip(known, count(2)))
    return _encode(references, numbers), _encode(texts, numbers)


def _encode(texts: Sequence[Sequence[Line]], numbers: dict[str, int]) -> Encoded:
    lines = list(chain.from_iterable(texts))
    words = map(numbers.get, chain.from_iterable(lines), repeat(1))
    return Encoded(
        words=np.fromiter(words, np.int64),
        line_ends=np.cumsum([0, *map(len, lines)]),
        text_ends=np.cumsum([0, *map(len, texts)]),
        base=len(numbers) + 2,
    )


@dataclass(frozen=True)
class SharedCounts:
    """Text `text[i]` holds n-gram `ngram[i]` of the references `count[i]` times."""

    text: np.ndarray
    ngram: np.ndarray
    count: np.ndarray
    totals: np.ndarray  # every n-gram of each text, shared or not
    references: np.ndarray  # counts: references × their n-grams

    def hits(self) -> np.ndarray:
        """Clipped matches: texts × references."""
        clipped = np.minimum(self.references[:, self.ngram], self.count)
        return np.column_stack([np.bincount(self.text, row, len(self.totals)) for row in clipped])


def shared_counts(references: Encoded, texts: Encoded, patterns: Sequence[Pattern]) -> SharedCounts:
    reference_of, reference_keys, _ = _keys(references, patterns)
    known, columns = np.unique(reference_keys, return_inverse=True)
    shape = len(references.lengths), len(known)
    counts = np.bincount(reference_of * shape[1] + columns, minlength=shape[0] * shape[1])

    text_of, keys, totals = _keys(texts, patterns)
    columns = np.searchsorted(known, keys)
    shared = np.append(known, 0)[columns] == keys
    width = len(known) + 1
    cells, times = np.unique(text_of[shared] * width + columns[shared], return_counts=True)
    return SharedCounts(cells // width, cells % width, times, totals, counts.reshape(shape))


def _keys(texts: Encoded, patterns: Sequence[Pattern]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each n-gram of known words as a number, the text that it is in, and each text's total."""
    lengths, words = texts.lengths, texts.words
    owners, keys, totals = [], [], np.zeros_like(lengths)
    for offsets, reach in patterns:
        starts = np.flatnonzero(texts.following >= reach)
        for offset in offsets:
            starts = starts[words[starts + offset] > 1]
        # Four digits fit in 64 bits up to 65,000 different words; past that this is a hash.
        key = np.zeros(len(starts), dtype=np.int64)
        for offset in offsets:
            key = key * texts.base + words[starts + offset]
        owners.append(texts.text_of[starts])
        keys.append(key)
        totals += np.maximum(lengths - reach, 0)
    return np.concatenate(owners), np.concatenate(keys), totals
