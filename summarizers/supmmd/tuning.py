"""Choosing γ, β, λ and r by folds over the training topics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from summarizers.errors import InputError
from summarizers.supmmd.course import Course, Progress
from summarizers.supmmd.examples import Lesson
from summarizers.supmmd.history import Trial
from summarizers.supmmd.oracles import harmonic_mean
from summarizers.supmmd.recipe import Recipe
from summarizers.supmmd.selection import Selection
from summarizers.supmmd.weighting import WeightedTopic
from summarizers.supmmd.weights import Weights
from summarizers.text.languages import first_words


def tune(
    course: Course,
    recipe: Recipe,
    options: Mapping[str, Sequence[Any]],
    seed: int,
    progress: Progress,
) -> tuple[Recipe, list[Trial]]:
    """One setting at a time, each keeping the best of those before it."""
    folds = course.folds(seed)
    if options and not folds:
        raise InputError(
            "Choosing settings by folds needs at least two topics that tell different stories. "
            "Add topics, or give each setting one value."
        )
    learned: dict[tuple[Recipe, int], Weights] = {}
    trials: list[Trial] = []

    def held_out_recall(candidate: Recipe) -> float:
        recalls = []
        for number, fold in enumerate(folds):
            done = (len(trials) + number / len(folds)) / sum(map(len, options.values()))
            progress(done, f"Choosing settings: trial {len(trials) + 1}, fold {number + 1}")
            key = replace(candidate, r=0), number  # r plays no part in learning
            if key not in learned:
                learned[key], _ = course.without(fold).learn(candidate, seed)
            recalls += [_recall(course.lessons[index], learned[key], candidate) for index in fold]
        return fmean(recalls)

    for name, values in options.items():
        for value in values:
            recall = held_out_recall(replace(recipe, **{name: value}))
            trials.append(Trial(name.rstrip("_"), value, recall))
        recalls = [trial.recall for trial in trials[-len(values) :]]
        recipe = replace(recipe, **{name: values[recalls.index(max(recalls))]})
    return recipe, trials


def _recall(lesson: Lesson, weights: Weights, recipe: Recipe) -> float:
    # With overrun, even a topic whose sentences all pass the budget has an extract to cut.
    overrun = recipe.overrun or bool(lesson.encoder.pool.source.lengths.min() > lesson.budget)
    topic = WeightedTopic(lesson.encoder, weights, replace(recipe, overrun=overrun))
    text = first_words(Selection(topic, lesson.budget).best(seed=0).text, lesson.budget)
    return float(harmonic_mean(*lesson.target.recalls(topic.pool, text)))
