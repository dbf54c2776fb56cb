"""The Bug-Smasher paper's protocol for pairs; docs/methods-pairs.md describes it."""

from whyfun.selection.paper.protocol import run_paper
from whyfun.selection.paper.results import LEARNERS, METHODS, PaperOutcome

__all__ = ["LEARNERS", "METHODS", "PaperOutcome", "run_paper"]
