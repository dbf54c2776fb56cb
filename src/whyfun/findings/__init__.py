"""What really drives each outcome, with error rates that hold. See docs/methods-findings.md."""

from whyfun.findings.finding import Fits, find, find_drivers, try_suspects
from whyfun.findings.results import Findings

__all__ = ["Findings", "Fits", "find", "find_drivers", "try_suspects"]
