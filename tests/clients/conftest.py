import shutil
from functools import cache

import pytest

from tests.clients.drivers import NODE, Driver, build_mono_driver
from tests.conftest import require


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    """The command that runs a language's driver. Each xdist worker builds its own."""

    @cache
    def command(language):
        if language == "javascript":
            require(shutil.which("node"), "Node.js")
            return NODE
        require(shutil.which("mcs") and shutil.which("mono"), "Mono")
        return build_mono_driver(tmp_path_factory.mktemp("mono"))

    return command


@pytest.fixture(scope="module")
def lasting(command):
    """One driver a language, for tests that need no fresh process."""
    drivers = {}

    def driver(language):
        if language not in drivers:
            drivers[language] = Driver(command(language))
        return drivers[language]

    yield driver
    for running in drivers.values():
        running.kill()
