"""The usual metrics for one summary."""

from contextlib import suppress
from typing import Any

from annotations.corpus.models import Summary
from annotations.corpus.plain import plain_topic
from learning.scoring.texts import TextScorer
from summarizers.errors import InputError
from summarizers.metrics.jensen_shannon import JensenShannon
from summarizers.metrics.rouge import Rouge

# ROUGE-L is left to jobs, since it would load numba into the web server.
_METRICS = {
    "ROUGE-1": Rouge("1"),
    "ROUGE-2": Rouge("2"),
    "ROUGE-SU4": Rouge("su4"),
    "JS-2": JensenShannon(),
}


def usual_scores(summary: Summary) -> list[dict[str, Any]]:
    """Empty where there is no text, or no reference to compare it with."""
    if summary.text is None:
        return []
    topic, scores = plain_topic(summary.topic), []
    with suppress(InputError):
        for name, metric in _METRICS.items():
            for row in TextScorer(metric).rows(topic, [summary]):
                scores.append({**row, "metric": name, "signature": metric.signature([topic])})  # type: ignore[attr-defined]
    return scores
