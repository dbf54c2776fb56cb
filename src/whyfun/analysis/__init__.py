"""A whole analysis of a dataset, as one object for the report, the terminal and JSON to render."""

from whyfun.analysis.distributions import Distribution
from whyfun.analysis.results import Analysis
from whyfun.analysis.running import EFFORTS, run_analysis

__all__ = ["EFFORTS", "Analysis", "Distribution", "run_analysis"]
