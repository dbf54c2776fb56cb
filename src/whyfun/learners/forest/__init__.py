"""The random forest, on plain arrays. docs/forest.md describes the method."""

from whyfun.learners.forest.columns import Columns, prepare
from whyfun.learners.forest.forests import Forest, eliminate, fit, nested_votes

__all__ = ["Columns", "Forest", "eliminate", "fit", "nested_votes", "prepare"]
