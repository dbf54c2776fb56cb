"""Test one feature against what a model fitted without it leaves unexplained."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from whyfun.arrays import Floats, Ints
from whyfun.findings.redraw import Redraw, by_flipping, by_permuting, p_value
from whyfun.findings.sample import Sample, combine, total
from whyfun.findings.units import Units, effective_count, units_of

LEFT_OVER = 0.007
"""The correlation that a feature may still owe to others after they are held fixed. In a huge
table, it would otherwise pass for an effect."""


@dataclass(frozen=True, eq=False)
class Rest:
    """The model without the feature under test."""

    residuals: Floats
    included: Floats
    """(axes,) Each axis's chance of being in it."""
    terms: float
    """How many terms it holds on average."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the rows say about one feature, with `held` (other axes' leads) fixed."""

    axis: int
    rest: Rest
    held: Ints
    p: float
    main_p: float
    """A bound on p for the feature's average effect alone."""
    partner_p: dict[int, float]
    """For each axis that it may interact with; already allowing for how many there are."""
    strength: float
    """The largest z-score of its average effect."""
    noise: float
    """The variance per unit of information, as the units' own scatter shows it."""
    inflation: float
    """That, over what independent rows would give."""
    scores: Floats
    information: Floats


def held_columns(sample: Sample, axis: int, held: Ints) -> Floats:
    """(rows, columns) What an axis's test holds fixed: the held leads, and their stand-ins."""
    stand_ins = sample.stand_ins(axis, held)
    rows = combine(stand_ins, sample.signs) if sample.axes[axis].acts else stand_ins[:, 0]
    return np.hstack([sample.row_leads[:, held], sample.noise.centre(rows)])


def adjust(sample: Sample, others: Floats, columns: Floats) -> Floats:
    """What is left of (rows, columns) once `others` and the controls are taken out."""
    if others.size:
        weighed = sample.noise.weigh(others)
        inverse = np.linalg.pinv(weighed.T @ others, 1e-9, hermitian=True)
        columns = columns - others @ (inverse @ (weighed.T @ columns))
    return sample.noise.centre(columns)


def gather(
    sample: Sample,
    axis: int,
    rest: Rest,
    holding: list[int],
    plausible: Floats,
    most_redraws: int,
    seed: int,
) -> Evidence:
    """Test an axis, holding others fixed. `plausible` weighs its (leads, all leads) products."""
    feature = sample.axes[axis]
    held = np.flatnonzero(np.isin(sample.lead_owners, holding))
    partners = np.flatnonzero(plausible.any(axis=0))
    plausible = plausible[: np.flatnonzero(plausible.any(axis=1)).max(initial=-1) + 1, partners]
    # A feature that matters in itself is the likelier partner.
    plausible = plausible * (1 + rest.included[sample.lead_owners[partners]])
    plausible /= plausible.sum() or 1.0
    share = _product_share(sample, axis) if len(partners) else 0.0
    prior = np.append((1 - share) * feature.prior, share * plausible)

    fixed = held_columns(sample, axis, held)
    residuals = adjust(sample, fixed, rest.residuals)
    weighed = sample.noise.weigh(residuals)
    variance = max(float(residuals @ weighed), 1e-9) / max(len(sample) - fixed.shape[1] - 1, 1)
    columns = adjust(sample, fixed, sample.columns(axis)) * feature.acts
    information = columns.T @ sample.noise.weigh(columns)
    expected = variance * information.diagonal()

    test = _Test(sample, axis, held, fixed, partners, len(plausible), weighed, seed)
    redraws = [
        test.permuting(units) if units.permuted else test.flipping(units, columns, expected)
        for units in units_of(sample, axis)
    ]
    mains = len(feature.prior)
    if sample.variants is not None and feature.is_parameter:
        # The last test is among players, whose scatter says how much the score would vary if no
        # variant had an intercept. Those intercepts have since absorbed most of the score.
        absorbed = information.diagonal() / sample.noise.block_information(columns).clip(1e-9)
        redraws[-1] = _rescale(redraws[-1], absorbed.clip(1e-6, 1))
    choices = mains if feature.unordered and feature.acts and mains > 3 else 0
    p = max(p_value(redraw, prior, choices, most_redraws) for redraw in redraws)

    weakest = np.min([np.abs(redraw.observed) for redraw in redraws], axis=0)
    bounds = 2 * ndtr(-weakest) / np.append(feature.prior, plausible).clip(1e-12)
    by_lead = bounds[mains:].reshape(plausible.shape).min(axis=0, initial=1.0)
    partner_p: dict[int, float] = {}
    for partner, bound in zip(sample.lead_owners[partners].tolist(), by_lead, strict=True):
        partner_p[partner] = min(partner_p.get(partner, 1.0), float(bound))

    scores = columns.T @ weighed
    explained = np.max(scores**2 / expected.clip(1e-9)) / len(sample)
    independent = variance * max(1 - explained, 0.02)
    noise = max(_noise(redraw, feature.prior, information) for redraw in redraws)
    noise = max(noise, 0.8 * independent)
    main_p, strength = min(float(bounds[:mains].min()), 1.0), float(weakest[:mains].max())
    return Evidence(
        axis, rest, held, p, main_p, partner_p, strength, noise, noise / independent, scores,
        information,
    )  # fmt: skip


def _product_share(sample: Sample, axis: int) -> float:
    """How much of a test's prior goes to interactions."""
    if not sample.axes[axis].acts:
        return 1.0
    return 0.3 if sample.axes[axis].is_parameter and not sample.pairwise else 0.4


def _noise(redraw: Redraw, prior: Floats, information: Floats) -> float:
    """The units' scatter, less the part that is the effect itself."""
    mains = slice(len(prior))
    scatter = prior @ redraw.variances[mains] / max(float(prior @ information.diagonal()), 1e-9)
    unexplained = max(1 - np.max(redraw.observed[mains] ** 2) / redraw.units, 0.02)
    # Few units give a rough variance: widen as Student's t does.
    return float(scatter * unexplained * (1 + 3 / max(redraw.units - 2, 0.5)))


@dataclass(frozen=True, eq=False)
class _Test:
    """The scores of one axis, totalled over units."""

    sample: Sample
    axis: int
    held: Ints
    fixed: Floats
    partners: Ints
    leads: int
    weighed: Floats
    seed: int

    @property
    def context(self) -> Floats:
        """(rows, leads) What the axis's leads are multiplied by."""
        acts = self.sample.axes[self.axis].acts
        return self.sample.shared_leads if acts else self.sample.row_leads

    def permuting(self, units: Units) -> Redraw:
        sample, feature = self.sample, self.sample.axes[self.axis]
        sizes = np.bincount(units.numbers.ravel())
        # Scaled so, units of any size have residuals of one variance, and can be exchanged.
        root = np.sqrt(sizes / (1 + units.ratio * sizes))[:, None]

        context = np.column_stack([np.ones(len(sample)), self.context[:, self.partners]])
        residuals = total(units.numbers, sample.signs * self.weighed[:, None], context)
        codes = np.empty(len(sizes), dtype=np.int64)
        codes[units.numbers] = feature.codes
        games = np.dstack([sample.leads[:, :, self.held], sample.stand_ins(self.axis, self.held)])
        held = np.ones((len(sizes), 1 + games.shape[2]))
        if sample.pairwise:
            held[units.numbers, 1:] = games
        elif len(self.held):
            held[:, 1:] = total(units.numbers, 1 / sizes[units.numbers], games[:, 0])
        directions, strengths, _ = np.linalg.svd(held * root, full_matrices=False)
        directions = directions[:, strengths > 1e-6 * strengths[0]]

        def free(columns: Floats) -> Floats:
            return np.asarray(columns - directions @ (directions.T @ columns))

        redraw = by_permuting(
            free(feature.shapes[codes] * root), self.leads, free(residuals / root), self.seed
        )
        return _discount(redraw, directions.shape[1] - 1, len(sizes) - 1)

    def flipping(self, units: Units, columns: Floats, expected: Floats) -> Redraw:
        sample = self.sample
        own = sample.row_leads[:, sample.leads_of(self.axis)][:, : self.leads]
        own = adjust(sample, self.fixed, own)
        weighed = self.weighed[:, None]
        products = [total(units.numbers, weighed * lead[:, None], self.context) for lead in own.T]
        contributions = np.hstack(
            [total(units.numbers, weighed, columns), *(each[:, self.partners] for each in products)]
        )
        typical = np.mean(self.weighed**2) * np.sum(own**2, axis=0)
        least = np.append(expected / 2, np.repeat(typical / 8, len(self.partners)))
        redraw = by_flipping(contributions, least, self.seed)
        return _discount(redraw, self.fixed.shape[1], effective_count(sample, self.axis) - 1)


def _discount(redraw: Redraw, held: int, freedom: int) -> Redraw:
    """Allow for adjusting: it uses up degrees of freedom, and it never removes quite everything."""
    left = max(1 - held / max(freedom, 1), 1e-6) / (1 + (held > 0) * freedom * LEFT_OVER**2)
    return _rescale(redraw, np.full(len(redraw.observed), 1 / left))


def _rescale(redraw: Redraw, factors: Floats) -> Redraw:
    """Multiply the variances of the first few scores."""
    factors = np.pad(factors, (0, len(redraw.observed) - len(factors)), constant_values=1)
    return replace(
        redraw, observed=redraw.observed / np.sqrt(factors), variances=redraw.variances * factors
    )
