"""Whether the settings predict who quits or does not answer, which would bias every effect."""

from collections.abc import Callable

import numpy as np

from whyfun.arrays import Bools, Floats
from whyfun.dataset import Dataset
from whyfun.findings.describe import describe
from whyfun.findings.examine import Examination
from whyfun.findings.results import Dropout
from whyfun.findings.verdicts import decide
from whyfun.study import Variable

LEAST_LOST = 4
ERROR_SHARE = 0.4
"""A false alarm here heads the report and withholds advice, so it is kept rarer."""
LOST = Variable(name="lost", role="outcome", levels=("kept", "lost"), goal="min")


def losses(dataset: Dataset) -> dict[str | None, Bools]:
    """The sessions lost to quitting (under None) and to each outcome, where there are enough."""
    lost: dict[str | None, Bools] = {} if dataset.quit is None else {None: dataset.quit}
    lost |= {name: np.isnan(answers) for name, answers in dataset.outcomes.items()}
    return {k: v for k, v in lost.items() if LEAST_LOST <= v.sum() <= len(v) - LEAST_LOST}


def find_dropouts(
    dataset: Dataset, examine: Callable[[Variable, Floats], Examination], seed: int
) -> tuple[Dropout, ...]:
    """Treat each loss as an outcome, with an error budget apart from the findings'."""
    lost = losses(dataset)
    distinct = {rows.tobytes(): rows for rows in lost.values()}
    examinations = [examine(LOST, rows.astype(float)) for rows in distinct.values()]
    parameters = [dataset.features[place] for place in dataset.with_role("parameter")]
    drivers = {}
    for key, found, decisions in zip(
        distinct, examinations, decide(examinations, ERROR_SHARE), strict=True
    ):
        findings = describe(found, decisions, parameters, causal=True, seed=seed)
        drivers[key] = tuple(f for f in findings if f.verdict == "driver" or f.group)
    return tuple(
        Dropout(outcome, float(rows.mean()), drivers[rows.tobytes()])
        for outcome, rows in lost.items()
        if drivers[rows.tobytes()]
    )
