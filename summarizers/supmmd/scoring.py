"""The objective of any texts, whether or not they are extracts."""

from collections.abc import Sequence

import numpy as np

from summarizers.supmmd.objective import Objective
from summarizers.supmmd.pool import loose_sentence
from summarizers.supmmd.weighting import WeightedTopic
from summarizers.text import Sentence, split_sentences

_TEXTS_AT_ONCE = 40
# No MMD² is greater, so a text with no words scores below every other.
_GREATEST_LOSS = 2.0


def score_texts(topic: WeightedTopic, texts: Sequence[str]) -> list[float]:
    """Higher is better. A sentence takes the importance of the source sentence most like it."""
    spread = topic.spread()
    values = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        batch = [_sentences(topic, text) for text in texts[start : start + _TEXTS_AT_ONCE]]
        scored = zip(batch, _values(topic, batch), strict=True)
        values += [float(value - spread) if text else -_GREATEST_LOSS for text, value in scored]
    return values


def _sentences(topic: WeightedTopic, text: str) -> list[Sentence]:
    language = topic.pool.source.language
    spans = split_sentences(text, language)
    sentences = (loose_sentence(text[start:end], language) for start, end in spans)
    return [sentence for sentence in sentences if sentence.words]


def _values(topic: WeightedTopic, texts: list[list[Sentence]]) -> np.ndarray:
    sentences = [sentence for text in texts for sentence in text]
    if not sentences:
        return np.zeros(len(texts))
    objective = Objective(topic, sentences, _nearest_scores(topic, sentences), budget=np.inf)
    sizes = np.array([len(text) for text in texts])
    population = np.full((len(texts), sizes.max()), -1)
    population[np.arange(sizes.max()) < sizes[:, None]] = np.arange(len(sentences))
    return objective(population)


def _nearest_scores(topic: WeightedTopic, sentences: list[Sentence]) -> np.ndarray:
    if not topic.weights.theta:
        return np.zeros(len(sentences))
    encoder, own = topic.encoder, topic.vectors[: topic.pool.size]
    vectors = encoder.encode(sentences, encoder.terms_of(sentences), topic.weights.kernels)
    blocks = (vectors[start : start + 200] for start in range(0, len(sentences), 200))
    return topic.scores[np.concatenate([block.cosines(own).argmax(axis=1) for block in blocks])]
