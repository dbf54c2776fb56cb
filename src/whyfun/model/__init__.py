"""The exported model, which a game evaluates with NumPy alone. See docs/model-format.md."""

from whyfun.model.model import FORMAT, Model, load_model
from whyfun.model.splines import spline

__all__ = ["FORMAT", "Model", "load_model", "spline"]
