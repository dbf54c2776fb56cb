"""The Heartbot thesis's protocol for ratings; docs/methods-ratings.md describes it."""

from whyfun.selection.thesis.protocol import run_thesis
from whyfun.selection.thesis.results import METHODS, ThesisOutcome

__all__ = ["METHODS", "ThesisOutcome", "run_thesis"]
