"""What really drives each outcome, with error rates that hold. See docs/methods-findings.md."""

from whyfun.findings.results import Findings
from whyfun.findings.search import Fits, find

__all__ = ["Findings", "Fits", "find"]
