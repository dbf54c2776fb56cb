"""Simulated playtests with a known truth, for demos, planning, tests and benchmarks."""

from whyfun.simulate.planting import plant
from whyfun.simulate.sampling import simulate
from whyfun.simulate.simulation import Simulation
from whyfun.simulate.world import QUITTING, Planted, World

__all__ = ["QUITTING", "Planted", "Simulation", "World", "plant", "simulate"]
