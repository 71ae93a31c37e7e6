import numpy as np

from summarizers.teaching import Offer, choose_to_rate

NEUTRAL = np.zeros(2)
CROSS = [[1, 0], [-1, 0], [0, 1], [0, -1]]


def offer(unrated, rated=()):
    return Offer(np.array(unrated, float).reshape(-1, 2), np.array(rated, float).reshape(-1, 2))


def test_it_asks_about_the_feature_that_ratings_have_not_covered():
    known = offer([], [[-1, 0], [1, 0]] * 200)
    untouched = offer([[0, -1], [0, 1]] * 200)
    chosen = choose_to_rate([known, offer(CROSS, [[0, 0]]), untouched], NEUTRAL, 1, 1)
    assert chosen in ([[], [2], []], [[], [3], []])


def test_it_tests_the_direction_that_theta_favours():
    for weights, along in (([1, 0], [0, 1]), ([0, 1], [2, 3])):
        [chosen] = choose_to_rate([offer(CROSS)], np.array(weights), count=2, per_topic=2)
        assert sorted(chosen) == along


def test_it_passes_over_a_wild_outlier():
    [chosen] = choose_to_rate([offer([[40, 40], *CROSS * 30])], NEUTRAL, count=1, per_topic=1)
    assert chosen != [0]


def test_it_keeps_to_the_count_and_to_each_topics_share():
    rng = np.random.default_rng(0)
    offers = [offer(rng.normal(size=(6, 2))) for _ in range(4)]
    chosen = choose_to_rate(offers, NEUTRAL, count=7, per_topic=3)
    assert [len(set(rows)) for rows in chosen] == [3, 3, 1, 0]
    assert sum(map(len, choose_to_rate(offers, NEUTRAL, count=100, per_topic=50))) == 24
