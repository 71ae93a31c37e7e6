"""How large a study must be, when each annotator rates every system on the topics they get."""

from dataclasses import dataclass
from math import ceil, comb, isfinite, sqrt

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from annotations.statistics.maths.fits import differences, fit_effects, fit_means
from annotations.statistics.maths.ratings import Ratings
from annotations.statistics.maths.uncertainty import (
    LEVEL,
    Clusters,
    Spread,
    degrees_of_freedom,
    measure_spread,
    worth_of_peers,
)
from summarizers.errors import InputError

MAX_TOPICS = 100_000


@dataclass(frozen=True)
class Variances:
    """What a difference between systems is exposed to. Severity and difficulty cancel in it."""

    taste: float  # annotator × system
    summary: float  # topic × system
    noise: float

    @property
    def total(self) -> float:
        return self.taste + self.summary + self.noise

    def times(self, factor: float) -> "Variances":
        return Variances(self.taste * factor, self.summary * factor, self.noise * factor)


# Fitted to Steen and Markert's (2021) crowd ratings of coherence, from 1 to 7.
CROWD, CROWD_RANGE = Variances(taste=0.16, summary=0.39, noise=1.47), 6


def default_variances(scale_range: float) -> Variances:
    return CROWD.times((scale_range / CROWD_RANGE) ** 2)


def pilot_variances(ratings: Ratings) -> tuple[Variances, list[str]]:
    """By the method of moments, and the names of the parts that the pilot cannot separate."""
    count = len(ratings.system_names)
    if count < 2:
        raise InputError("A pilot needs ratings of at least two systems.")
    fit = fit_effects(ratings)
    contrasts = differences(*np.triu_indices(count, 1), count)
    contrasts = contrasts[np.flatnonzero(fit.can_estimate(contrasts))]
    if not contrasts.shape[0] or ratings.topics.max() < 2:
        raise InputError("A pilot needs two systems rated by the same people on three topics.")
    total, *parts = (
        None if each is None else each / 2
        for each in _split(measure_spread(ratings, fit, contrasts))
    )
    if not total:
        raise InputError("The pilot's differences never vary, so it cannot size a study.")
    taste, summary = (
        total * usual / CROWD.total if part is None else part
        for part, usual in zip(parts, (CROWD.taste, CROWD.summary), strict=True)
    )
    assumed = [name for name, part in zip(("taste", "summary"), parts, strict=True) if part is None]
    return Variances(taste, summary, max(total - taste - summary, 0)), assumed


def variances_of_means(ratings: Ratings) -> tuple[float, float | None, float | None]:
    """One system's ratings: their variance, and the parts due to annotators and to topics."""
    each = sparse.eye_array(len(ratings.system_names), format="csr")
    return _split(measure_spread(ratings, fit_means(ratings), each))


def _split(spread: Spread) -> tuple[float, float | None, float | None]:
    pages = spread.pages
    whole = np.where(spread.annotators.is_single, spread.topics.variance, spread.variance)

    def uncentred(clusters: Clusters) -> np.ndarray:
        return clusters.squares + clusters.concentration * whole

    def part(clusters: Clusters) -> float | None:
        exposure = (clusters.concentration - pages.concentration)[~clusters.is_single].sum()
        if exposure < 0.2 * pages.concentration.sum():
            return None
        excess = (uncentred(clusters) - uncentred(pages))[~clusters.is_single].sum()
        return max(float(excess / exposure), 0.0)

    total = round(float(uncentred(pages).sum() / pages.concentration.sum()), 12)
    return total, part(spread.annotators), part(spread.topics)


@dataclass(frozen=True)
class Goal:
    difference: float
    systems: int = 2
    power: float = 0.8
    annotators: int | None = None  # a fixed team; otherwise as many as the work needs
    topics_each: int = 10  # for one annotator, when there is no fixed team
    seconds: float = 60  # to judge one summary
    hourly_pay: float = 15

    def __post_init__(self) -> None:
        checks = [
            (0 < self.difference < 1e9, "The difference must be above 0."),
            (2 <= self.systems <= 500, "Plan for 2 to 500 systems."),
            (0.5 <= self.power < 1, "The power must be at least 0.5 and below 1, such as 0.8."),
            (self.annotators is None or self.annotators >= 2, "Plan for two annotators or more."),
            (self.topics_each >= 1, "Each annotator must get at least one topic."),
            (0 < self.seconds < 1e6, "The seconds for a summary must be above 0."),
            (isfinite(self.hourly_pay) and self.hourly_pay >= 0, "The pay cannot be negative."),
        ]
        for holds, message in checks:
            if not holds:
                raise InputError(message)


@dataclass(frozen=True)
class Option:
    raters: int
    topics: int | None = None
    annotators: int | None = None
    ratings: int | None = None
    hours: float | None = None
    cost: float | None = None
    reason: str | None = None


def size_study(goal: Goal, variances: Variances, raters: int) -> Option:
    """The fewest topics with which any one pair is found, after correcting for all the pairs."""
    if goal.annotators and raters > goal.annotators:
        return Option(raters, reason=f"The team has only {goal.annotators} annotators.")
    if detectable(goal, variances, raters, MAX_TOPICS) > goal.difference:
        cause = "Add annotators, or aim" if goal.annotators else "Aim"
        return Option(
            raters, reason=f"No number of topics is enough. {cause} at a larger difference."
        )
    low, topics = 2, MAX_TOPICS
    while topics - low > 1:
        middle = (low + topics) // 2
        if detectable(goal, variances, raters, middle) <= goal.difference:
            topics = middle
        else:
            low = middle
    ratings = topics * raters * goal.systems
    hours = ratings * goal.seconds / 3600
    team = _team(goal, raters, topics)
    return Option(raters, topics, team, ratings, hours, hours * goal.hourly_pay)


def detectable(goal: Goal, variances: Variances, raters: int, topics: int) -> float:
    """The smallest difference that such a study finds with the goal's power."""
    team, pages = _team(goal, raters, topics), topics * raters
    tastes, summaries = 2 * variances.taste / team, 2 * variances.summary / topics
    variance = tastes + summaries + 2 * variances.noise / pages
    # Topics that all annotators share cancel out of the annotators' disagreement.
    shared = summaries * (raters - 1) / raters * (1 + 1 / (team - 1))
    few = min(team, topics) - 1
    freedom = degrees_of_freedom(
        variance - shared,
        few + worth_of_peers(few, goal.systems - 2),
        shared,
        max(team, topics) - 1,
        2 * variances.total / pages,
    )
    level = LEVEL / comb(goal.systems, 2)
    return float(stdtrit(freedom, 1 - level / 2) + stdtrit(freedom, goal.power)) * sqrt(variance)


def _team(goal: Goal, raters: int, topics: int) -> int:
    wanted = goal.annotators or max(ceil(topics * raters / goal.topics_each), raters, 2)
    return min(wanted, topics * raters)
