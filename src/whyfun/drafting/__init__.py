"""Studies drafted from the columns of a user's tables."""

from whyfun.drafting.draft import Draft, assume_study, draft_study
from whyfun.drafting.rendering import BLANK_STUDY, render

__all__ = ["BLANK_STUDY", "Draft", "assume_study", "draft_study", "render"]
