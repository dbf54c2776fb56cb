"""A playtest's rows as numbers, the same for ratings and for pairs."""

from whyfun.dataset.loading import load_dataset
from whyfun.dataset.rows import BOTH, FIRST, NEITHER, SECOND, Comment, Dataset

__all__ = ["BOTH", "FIRST", "NEITHER", "SECOND", "Comment", "Dataset", "load_dataset"]
