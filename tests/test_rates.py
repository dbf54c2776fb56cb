from itertools import count

import numpy as np
import pytest

from tests.rates import is_near_or_below


@pytest.mark.parametrize(("rate", "least", "most"), [(0.1, 0.98, 1), (0.2, 0, 0.11)])
def test_the_sequential_test_has_its_stated_errors(rate, least, most):
    rng = np.random.default_rng(0)
    runs = (is_near_or_below((rng.random() < rate for _ in count()), 0.1, 0.2) for _ in range(2000))
    assert least <= np.mean(list(runs)) <= most
