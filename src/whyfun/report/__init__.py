"""An analysis in plain words: as one HTML page, and as a few lines for a terminal."""

from whyfun.report.page import render_page
from whyfun.report.summary import Line, summarise

__all__ = ["Line", "render_page", "summarise"]
