"""Judging metrics and models against people's judgments."""

from summarizers.evaluation.folds import folds_by_topic
from summarizers.evaluation.measures import kendall, ndcg, pairwise_accuracy, pearson, spearman
from summarizers.evaluation.resampling import (
    Agreement,
    Estimate,
    agreement,
    approximate_randomisation,
    compare_metrics,
    mean_with_interval,
)
from summarizers.evaluation.tables import Table

__all__ = [
    "Agreement",
    "Estimate",
    "Table",
    "agreement",
    "approximate_randomisation",
    "compare_metrics",
    "folds_by_topic",
    "kendall",
    "mean_with_interval",
    "ndcg",
    "pairwise_accuracy",
    "pearson",
    "spearman",
]
