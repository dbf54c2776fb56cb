"""Studies without a true effect, in the designs that fool simpler tests."""

from itertools import count

import numpy as np
import pytest

from benchmarks.null_studies import NULL_STUDIES
from tests.rates import is_near_or_below
from whyfun.findings import find_drivers


@pytest.mark.parametrize("study", NULL_STUDIES)
def test_about_one_report_in_ten_at_most_names_a_driver(study):
    reports = (find_drivers(study(np.random.default_rng(n)), n, 0.05) for n in count())
    assert is_near_or_below((any(drivers.values()) for drivers in reports), 0.1, bad=0.2)
