"""A topic's sentences with the importance that a SupMMD gives them."""

from bisect import bisect_left
from dataclasses import dataclass

from annotations.corpus.models import Topic
from annotations.corpus.plain import plain_topic
from learning.supmmd.overview import load_supmmd
from learning.trained.models import TrainedModel

SHADES = 5


@dataclass(frozen=True)
class WeightedSentence:
    document: str
    start: int
    end: int
    text: str
    importance: float
    shade: int


def weighted_sentences(model: TrainedModel, topic: Topic) -> list[WeightedSentence]:
    """In reading order. Importances lie close together, so shades go by rank: 0 is the least."""
    weighted = load_supmmd(model).importance(plain_topic(topic))
    ranked = sorted(value for _, value in weighted)
    return [
        WeightedSentence(
            each.document,
            each.start,
            each.end,
            each.text,
            value,
            # Squared, so that the darkest shade marks about a tenth.
            shade=int(SHADES * (bisect_left(ranked, value) / len(ranked)) ** 2),
        )
        for each, value in weighted
    ]
