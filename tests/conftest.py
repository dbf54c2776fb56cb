import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

# The workers already fill the cores, and BLAS's idle threads would spin beside them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# As in the command: Numba's many lasting objects make each collection slow.
gc.set_threshold(100_000)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


def require(available, what):
    """Skip for want of a program or of data, except in CI, which has them all."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


@pytest.fixture(scope="session")
def shared():
    """Real data sets and awkward files, which are other people's and lie beside the checkout."""
    require(SHARED.is_dir(), "../shared, with the public data sets,")
    return SHARED


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. One a module, since Playwright holds the thread's event loop."""
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    require(chromium, "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()
