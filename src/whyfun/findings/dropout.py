"""Whether the settings predict who quits or does not answer, which would bias every effect."""

from collections.abc import Callable

import numpy as np

from whyfun.arrays import Bools, Floats
from whyfun.dataset import Dataset
from whyfun.findings.results import Dropout, Finding

LEAST_LOST = 4


def losses(dataset: Dataset) -> dict[str | None, Bools]:
    """The sessions lost to quitting (under None) and to each outcome, where there are enough."""
    lost: dict[str | None, Bools] = {} if dataset.quit is None else {None: dataset.quit}
    lost |= {name: np.isnan(answers) for name, answers in dataset.outcomes.items()}
    return {k: v for k, v in lost.items() if LEAST_LOST <= v.sum() <= len(v) - LEAST_LOST}


def find_dropouts(
    dataset: Dataset, drivers_of: Callable[[list[Floats]], list[tuple[Finding, ...]]]
) -> tuple[Dropout, ...]:
    """Treat each loss as an outcome of the parameters."""
    lost = losses(dataset)
    distinct = {rows.tobytes(): rows.astype(float) for rows in lost.values()}
    drivers = dict(zip(distinct, drivers_of(list(distinct.values())), strict=True))
    return tuple(
        Dropout(outcome, float(rows.mean()), drivers[rows.tobytes()])
        for outcome, rows in lost.items()
        if drivers[rows.tobytes()]
    )
