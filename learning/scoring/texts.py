"""Scoring by what reads a summary's text: a metric, an objective or a trained model."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import summarizers
from annotations.corpus.models import Summary, Topic
from annotations.corpus.plain import plain_topics
from learning.scoring.names import model_made
from learning.scoring.scores import Progress, Scope, Scores
from learning.trained.examples import with_model_scores
from learning.trained.models import TrainedModel
from summarizers.errors import InputError
from summarizers.metrics.rouge import Rouge

_TOPICS_AT_ONCE = 200


@dataclass(frozen=True)
class TextScorer:
    metric: Any  # anything with `score_topic`
    signature: str = ""  # empty where the metric signs for itself
    model: TrainedModel | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def score(self, scope: Scope, progress: Progress) -> Scores:
        """A topic that cannot be scored is skipped with a note, unless none can."""
        scores = Scores("", [], higher_is_better=getattr(self.metric, "higher_is_better", True))
        seen = set(getattr(self.metric, "trained_on", ()))
        scored, refusals = [], []
        for topic, summaries in self._topics(scope, progress):
            try:
                scores.rows += self.rows(topic, summaries)
            except InputError as error:
                refusals.append(error)
                continue
            scored.append(replace(topic, documents=(), background=(), summaries=()))
            if topic.documents and seen and topic.fingerprint in seen:
                scores.learned_from.add(topic.id)
        if not scored:
            raise (
                refusals[0] if refusals else InputError("There is no summary with a text to score.")
            )
        if refusals:
            scores.notes.append(f"Topics skipped: {len(refusals):,}. For example: {refusals[0]}")
        if textless := sum(each.text is None for each in scope.summaries):
            scores.notes.append(f"Summaries skipped for want of their text: {textless:,}.")
        scores.signature = self.signature or self.metric.signature(scored)
        return scores

    def rows(self, topic: summarizers.Topic, summaries: Sequence[Summary]) -> list[dict[str, Any]]:
        """A reference is scored against the other references, as NIST does."""
        groups = [(topic, [each for each in summaries if not each.system.is_human])]
        for summary in summaries:
            others = tuple(each for each in topic.references if each.id != summary.system.name)
            if summary.system.is_human and others:
                groups.append((replace(topic, references=others), [summary]))
        return [
            {"topic": topic.id, "system": summary.system.name, **values}
            for against, group in groups
            if group
            for summary, values in zip(group, self._values(against, group), strict=True)
        ]

    def _values(self, topic: summarizers.Topic, group: Sequence[Summary]) -> list[dict[str, float]]:
        texts, metric = [each.text or "" for each in group], self.metric
        if not isinstance(metric, Rouge):
            return [{"value": float(value)} for value in metric.score_topic(topic, texts)]
        if group[0].system.is_human:
            metric = replace(metric, jackknife=False)  # One reference is left out already.
        return [
            {"value": each.recall, "precision": each.precision, "f": each.f}
            for each in metric.scores(topic, texts)
        ]

    def _topics(
        self, scope: Scope, progress: Progress
    ) -> Iterator[tuple[summarizers.Topic, list[Summary]]]:
        by_topic = defaultdict(list)
        for summary in scope.summaries:
            if summary.text is not None:
                by_topic[summary.topic_id].append(summary)
        ids = list(by_topic)
        reads_imported = self.model is not None and model_made(scope.collection).exists()
        for start in range(0, len(ids), _TOPICS_AT_ONCE):
            batch = ids[start : start + _TOPICS_AT_ONCE]
            rows = list(Topic.objects.filter(pk__in=batch).order_by("name"))
            for done, (row, topic) in enumerate(zip(rows, plain_topics(rows), strict=True), start):
                progress(done / len(ids), f"Scoring topic {row.name}")
                yield with_model_scores(row, topic) if reads_imported else topic, by_topic[row.pk]
