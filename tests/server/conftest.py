import pytest

from tests.server.serving import PAIRS, RATINGS, serving
from tests.store.databases import own_database, postgres  # noqa: F401


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so a test looks only at its own sessions."""
    with serving(tmp_path_factory.mktemp("ratings"), RATINGS) as server:
        yield server


@pytest.fixture(scope="session")
def pairs_server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("pairs"), PAIRS) as server:
        yield server
