"""The study file: what is set, asked and measured in a playtest."""

from whyfun.study.definition import Study
from whyfun.study.pairing import Pairs
from whyfun.study.variable import Kind, Role, Source, Value, Variable

__all__ = ["Kind", "Pairs", "Role", "Source", "Study", "Value", "Variable"]
