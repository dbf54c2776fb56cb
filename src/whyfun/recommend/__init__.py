"""What to set, what to expect from it, and the model that says so."""

from whyfun.recommend.advice import recommend
from whyfun.recommend.export import export_model
from whyfun.recommend.results import Recommendation

__all__ = ["Recommendation", "export_model", "recommend"]
