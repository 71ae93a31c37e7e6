import random
from dataclasses import replace

import pytest
from nltk.metrics import AnnotationTask

from summarizers.pyramid.agreement import alpha, building_alpha, masi_distance, presence_alpha
from summarizers.pyramid.units import SCU, Content, Contributor

TEXT = Content("The dam broke. Farms were flooded.")


def built(*spans):
    scus = (SCU(uid, "", (Contributor(0, (span,)),)) for uid, span in enumerate(spans, start=1))
    return replace(TEXT, scus=tuple(scus))


@pytest.mark.parametrize(
    ("other", "distance"),
    [({1, 2}, 0), ({1, 2, 3, 4}, 1 - 2 / 4 * 2 / 3), ({2, 3}, 1 - 1 / 3 / 3), ({3}, 1), (set(), 1)],
)
def test_masi_is_kinder_to_a_subset_than_to_an_overlap(other, distance):
    assert masi_distance(frozenset({1, 2}), frozenset(other)) == pytest.approx(distance)


def test_alpha_over_sets_equals_nltks():
    draw = random.Random(0)
    items = [[frozenset(draw.sample(range(5), 2)) for _ in range(3)] for _ in range(20)]
    triples = [(who, at, value) for at, item in enumerate(items) for who, value in enumerate(item)]
    expected = AnnotationTask(triples, masi_distance).alpha()
    assert alpha(items, masi_distance) == pytest.approx(expected)


def test_builders_agree_less_the_more_differently_they_group_the_words():
    first = built((0, 14), (15, 34))
    assert building_alpha([first, built((15, 33), (0, 13))]) == 1
    near, far = built((4, 14), (15, 34)), built((0, 7), (8, 20), (21, 34))
    assert 1 > building_alpha([first, near]) > building_alpha([first, far])


def test_agreement_is_undefined_when_every_answer_is_the_same():
    assert presence_alpha([[False, False], [False, False]]) is None
    assert building_alpha([built((0, 14))]) is None
