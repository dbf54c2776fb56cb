import pytest

from tests.store.databases import Playtest, db, own_database, postgres  # noqa: F401


@pytest.fixture
def playtest(db):  # noqa: F811
    playtest = Playtest(db)
    with playtest.store:
        yield playtest


@pytest.fixture
def sqlite_playtest(tmp_path):
    """For what does not depend on the database."""
    playtest = Playtest(str(tmp_path / "store.sqlite"))
    with playtest.store:
        yield playtest
