import pytest

from summarizers.theta import Theta
from tests.summarizers.theta.corpus import QUICK, by_content, make_topic


@pytest.fixture(scope="package")
def topics():
    return [make_topic(number, by_content) for number in range(8)]


@pytest.fixture(scope="package")
def prepared(topics):
    return [Theta(**QUICK).prepare(topic) for topic in topics]


@pytest.fixture(scope="package")
def theta(topics, prepared):
    return Theta(**QUICK).fit(topics, prepared)


@pytest.fixture(scope="package")
def unseen():
    return make_topic(100, by_content)
