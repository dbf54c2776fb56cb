"""Every prior of the model. The equations and references are in docs/methods-findings.md.

Sizes are on the latent scale, on which an outcome has a standard deviation of about 1. A value
without a source is our own choice, and `benchmarks.ablations` shows what another would do.
"""

from typing import NamedTuple

import numpy as np

from whyfun.arrays import Floats
from whyfun.inference.response import Response


class Priors(NamedTuple):
    # A feature's own curve.
    drivers: float = 2.0
    bystanders: float = 4.0
    """The share of features that have a shape is Beta(drivers, bystanders), which allows for how
    many are tried (Scott and Berger, 2010)."""
    effect_mean: float = 0.22
    effect_sd: float = 0.3
    """A coefficient is normal about plus or minus this mean (Johnson and Rossell, 2010), which
    lies between Cohen's small and medium correlations."""
    shape_chances: Floats = np.array([0.35, 0.35, 0.22, 0.08])
    """Of a slope, a parabola, a step and a bump."""
    peak_chance: float = 0.95
    """That a parabola or a bump is a sweet spot for the goal, and not a sour one."""
    second_shape_odds: float = 0.1
    further_shape_odds: float = 0.8
    """Of each one after that. Only many choices can have more, and where two stand apart so do
    others: the count has a heavy tail."""
    roughness: Floats = np.array([0.07, 0.16, 0.35, 0.8, 2.0])
    """The sizes that a smooth departure may have. Next are their chances for a feature without a
    shape, for one with a shape, for a direction, and for separate levels without a shape."""
    roughness_chances: Floats = np.array([0.92, 0.05, 0.02, 0.007, 0.003])
    driver_roughness_chances: Floats = np.array([0.65, 0.25, 0.07, 0.025, 0.005])
    direction_roughness_chances: Floats = np.array([0.3, 0.45, 0.2, 0.04, 0.01])
    choice_roughness_chances: Floats = np.array([0.6, 0.2, 0.12, 0.06, 0.02])

    # Products of two features.
    trait_products: float = 0.2
    parameter_products: float = 0.03
    """A parameter's odds of a product with some trait, and with some other parameter."""
    bent_products: float = 0.2
    """The odds that its bend enters a product, against its slope."""

    # Curves along directions.
    direction_chances: Floats = np.array([0.5, 0.15, 0.5])
    """Of a straight direction, a second one, and a round one."""
    direction_sizes: Floats = np.array([0.05, 0.37, 0.37, 0.16, 0.05])
    """The chances of one member, two, and so on."""
    direction_mean: float = 0.5
    direction_sd: float = 0.2
    """Of the bump's coefficient. It carries several settings, so it is larger than a shape's."""
    weight_spread: float = 0.45
    """The standard deviation of the logarithm of a member's weight."""
    bend_sd: float = 0.1
    """Of a member's bend over its slope in a straight direction, which lets a sum be a ratio."""
    peak_sd: float = 0.8
    """Of where a straight direction's bump lies, in standard deviations of the index."""
    round_peak: float = -2.7
    """Where a round direction's bump lies: past the nearest games, so that nearer is better."""
    round_reach: float = 3.0
    """The deviation of a round member's slope over its bend. A fifth then peak beyond the range."""
    width_spread: float = 0.5
    """Of the logarithm of the bump's width, and of its skew."""
    moderator_chance: float = 0.4
    moderator_sd: float = 0.25
    """That a trait moves the bump, and the size of that effect."""

    # Random effects. Each standard deviation is a ratio to the noise's, which with some chance is
    # half-Cauchy of some scale (Gelman, 2006), and otherwise 0.
    ratios: Floats = np.append(0, 0.08 * 1.4 ** np.arange(15))
    level_ratio: float = 0.5
    level_chance: float = 0.9
    """A player's or a group's own level."""
    variant_ratio: float = 0.2
    """A hand-picked variant's quirk, which has the chance of a level."""
    taste_ratio: float = 0.25
    taste_chance: float = 0.6
    """A player's own slope or bend on one parameter."""
    place_ratio: float = 0.3
    place_chance: float = 0.8
    """A player's own place along a direction."""

    # The current game.
    tuning: float = 0.65
    """The share of games that beat it is Beta(tuning, 1). At 1 it was picked blindly."""

    # The likelihood. These are weakly informative (Gelman and others, 2013, chapter 2): they keep
    # a table of a few rows finite, and any larger one overrules them.
    trend_sd: float = 0.2
    """Of learning, fatigue and drift."""
    noise_sd: float = 0.7
    noise_rows: float = 3.0
    """The noise's variance is scaled inverse chi-squared, worth so many rows of that deviation."""
    cut_sd: float = 0.3
    """Of a cut between two answers, about where the answers' shares would put it."""
    spread_chance: float = 0.1
    spread_sd: float = 0.5
    """That a parameter changes the logarithm of the noise, and by how much (McCullagh, 1980)."""
    outlier_share: float = 0.01
    outlier_rows: float = 50.0
    """The share of outliers is beta, worth so many rows at that share (Box and Tiao, 1968)."""


PRIORS = Priors()


def ratio_chances(priors: Priors, typical: float, chance: float) -> Floats:
    """Over `priors.ratios`: with this chance a half-Cauchy of this scale (Gelman, 2006), else 0."""
    ratios = priors.ratios[1:]
    weights = ratios / (1 + (ratios / typical) ** 2)
    return np.append(1 - chance, chance * weights / weights.sum())


def peak_chance(priors: Priors, response: Response) -> float:
    """The chance that a bump in the latent value points up. Sweet spots are likelier than sour."""
    goal = response.variable.goal
    return {"max": priors.peak_chance, "min": 1 - priors.peak_chance}.get(str(goal), 0.5)
