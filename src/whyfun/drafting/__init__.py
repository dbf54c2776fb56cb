"""Studies drafted from the columns of a user's tables."""

from whyfun.drafting.assumptions import assume_study
from whyfun.drafting.draft import Draft
from whyfun.drafting.guessing import draft_study
from whyfun.drafting.rendering import BLANK_STUDY, render

__all__ = ["BLANK_STUDY", "Draft", "assume_study", "draft_study", "render"]
