import pytest
from scipy.spatial.distance import jensenshannon

from summarizers.metrics.jensen_shannon import JensenShannon
from tests.summarizers.metrics.test_rouge import topic


def test_js_2_is_the_divergence_from_the_pooled_references_bigrams():
    # The bigrams are ab, bc, bd, bx and xa.
    expected = jensenshannon([2, 1, 1, 0, 0], [2, 0, 0, 1, 1], base=2) ** 2
    scores = JensenShannon().score_topic(topic("a b c", "a b d"), ["a b x a b"])
    assert scores == pytest.approx([expected])


def test_js_2_runs_from_zero_for_the_same_text_to_one_for_nothing_shared():
    scores = JensenShannon().score_topic(topic("a b c"), ["a b c", "c b a", ""])
    assert scores == pytest.approx([0, 1, 1])
