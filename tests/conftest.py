import pytest

from benchmarks.corpora import DATA


@pytest.fixture(scope="session")
def data():
    """The folder of research corpora, which are not part of the project."""
    if not DATA.is_dir():
        pytest.skip("the research corpora are absent; set SUMLOOP_DATA to their folder")
    return DATA
