"""Sharing a job's topics out among workers."""

import math
from collections.abc import Iterator, Sequence

import summarizers
from annotations.corpus.models import Topic
from annotations.corpus.plain import plain_topics
from jobs.run import Run

# A step costs a few writes, so thousands of single articles travel in groups.
MAX_STEPS = 200


def batches(topic_ids: Sequence[int]) -> list[list[int]]:
    size = max(1, math.ceil(len(topic_ids) / MAX_STEPS))
    return [list(topic_ids[start : start + size]) for start in range(0, len(topic_ids), size)]


def each_topic(run: Run, batch: Sequence[int]) -> Iterator[tuple[Topic, summarizers.Topic]]:
    rows = list(Topic.objects.filter(pk__in=batch).order_by("name"))
    for done, (row, topic) in enumerate(zip(rows, plain_topics(rows), strict=True)):
        run.progress(done / len(rows), f"Topic {row.name}")
        yield row, topic
