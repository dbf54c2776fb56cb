"""What the selection methods for ratings and for pairs both report."""

from dataclasses import dataclass
from typing import Literal

Effort = Literal["quick", "standard", "paper"]
Metric = Literal["mcc", "accuracy"]


@dataclass(frozen=True)
class Score:
    """How well a whole procedure predicts players whom it never saw, with a 90% interval."""

    metric: Metric
    value: float
    low: float
    high: float
    baseline: float
    """The score without any feature: 0 for MCC, the commoner answer's share for accuracy."""


@dataclass(frozen=True)
class Selection:
    """One method's order of the features for one problem, best first, and those it keeps."""

    problem: str
    method: str
    ranking: tuple[str, ...]
    selected: tuple[str, ...]
