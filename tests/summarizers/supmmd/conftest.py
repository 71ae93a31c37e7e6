from dataclasses import replace

import pytest

from summarizers.supmmd import SupMMD
from tests.summarizers.supmmd.stories import stories


@pytest.fixture(scope="package")
def best():
    return SupMMD().fit(stories(6))


@pytest.fixture(scope="package")
def paper():
    return SupMMD(preset="paper").fit([replace(topic, query="Why?") for topic in stories(6)])
