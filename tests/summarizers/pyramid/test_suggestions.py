from summarizers.pyramid.suggestions import Suggester
from summarizers.pyramid.units import SCU, Content


def first(labels, text, language="en"):
    scus = tuple(SCU(uid, label) for uid, label in enumerate(labels, start=1))
    return Suggester(Content(scus=scus), language).rank(text, [(0, len(text))])[0]


def test_the_scu_with_like_wording_comes_first_despite_inflection_and_spelling():
    labels = ["The dam broke", "Farms were flooded", "The government promised compensation"]
    assert first(labels, "flooding of a farm") == 2
    assert first(labels, "the goverment will compensate them") == 3


def test_suggestions_work_in_a_script_without_spaces():
    assert first(["大坝决堤", "农田被洪水淹没"], "洪水淹没了许多农田", "zh") == 2


def test_an_empty_pyramid_suggests_nothing():
    assert Suggester(Content()).rank("a dam", [(0, 5)]) == []
