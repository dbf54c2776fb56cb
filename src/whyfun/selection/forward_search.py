"""Growing a set of features one at a time: the search behind n-best and forward selection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Subset = tuple[int, ...]
Measure = Callable[[list[Subset]], Sequence[float]]
"""Scores each of several subsets; higher is better."""

STEPS_SHOWN = 5
# Means of the same accuracies differ by this much with the order of their sum.
DIGITS = 12


@dataclass(frozen=True)
class Path:
    """Every feature in order of merit, and the score after each step that was taken."""

    order: Subset
    scores: tuple[float, ...]

    @property
    def kept(self) -> int:
        """The number of features before the first that did not raise the score."""
        return int(np.argmin(np.append(np.diff(self.scores) > 0, False))) + 1


def rank_singles(measure: Measure, features: int) -> Path:
    """The first step of either search, which tries every feature alone."""
    return _step(measure, Path(tuple(range(features)), ()), features)


def grow(measure: Measure, path: Path, breadth: int, steps: int, while_rising: bool) -> Path:
    """Extend a path to `steps` features, and if `while_rising`, until one does not raise the score.

    Each step tries the next `breadth` features and adds the best: 1 is n-best, and all of them is
    forward selection. The features never added are ordered by their last trial.
    """
    while (taken := len(path.scores)) < len(path.order):
        if taken >= steps and not (while_rising and path.kept == taken):
            break
        path = _step(measure, path, breadth)
    return path


def _step(measure: Measure, path: Path, breadth: int) -> Path:
    taken = len(path.scores)
    chosen, tried = path.order[:taken], path.order[taken : taken + breadth]
    scores = np.round(measure([(*chosen, feature) for feature in tried]), DIGITS)
    ranked = tuple(tried[place] for place in np.argsort(-scores, kind="stable"))
    order = chosen + ranked + path.order[taken + breadth :]
    return Path(order, (*path.scores, float(scores.max())))
