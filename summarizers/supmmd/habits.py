"""Which common terms people use in summaries more, or less, than their sources suggest."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from summarizers.supmmd.examples import Lesson
from summarizers.supmmd.pool import ENTITY

# A term of fewer topics tells of one story, not of how summaries are written.
_FEWEST_TOPICS = 5
_SMOOTHING = 0.4


def learn_habits(lessons: Sequence[Lesson]) -> tuple[dict[str, float], list[np.ndarray]]:
    """The log ratio of used to expected by term, and each lesson's as the others alone give it."""
    pools = [lesson.encoder.pool for lesson in lessons]
    in_topics = Counter(term for pool in pools for term in pool.terms.columns)
    common = [term for term, count in in_topics.items() if count >= _FEWEST_TOPICS]
    # Row 0 gathers the terms that are not common.
    row_of = {term: row for row, term in enumerate(common, start=1)}
    rows = [pool.terms.look_up(row_of).astype(int) for pool in pools]
    tallies = [_tally(lesson) for lesson in lessons]
    totals = np.zeros((len(common) + 1, 3))
    for its_rows, tally in zip(rows, tallies, strict=True):
        totals[its_rows] += tally
    totals[0] = 0
    left_out = [_habit(totals[each] - tally) for each, tally in zip(rows, tallies, strict=True)]
    habits = zip(common, _habit(totals[1:]).round(3).tolist(), strict=True)
    return {term: habit for term, habit in habits if habit}, left_out


def _tally(lesson: Lesson) -> np.ndarray:
    """For each term: one topic, its share of good texts, and the share that chance would give."""
    pool = lesson.encoder.pool
    early = ~pool.background / (3 + pool.positions)
    expected = 1 - np.exp(-(early * lesson.budget / (early @ pool.lengths)) @ pool.terms.counts)
    used = lesson.target.shares[:, 0].clip(max=1)
    for kind in range(ENTITY):
        of_kind = pool.kinds == kind
        expected[of_kind] *= used[of_kind].sum() / max(expected[of_kind].sum(), 1e-9)
    return np.column_stack([pool.kinds != ENTITY, used, expected])


def _habit(totals: np.ndarray) -> np.ndarray:
    topics, used, expected = totals.clip(0).T
    return np.log((used + _SMOOTHING) / (expected + _SMOOTHING)) * (topics >= _FEWEST_TOPICS)
