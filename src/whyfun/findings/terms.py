"""The model's candidate terms: each feature's shapes, and products of leading shapes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyfun.arrays import Floats, Ints
from whyfun.findings.noise import CHUNK_ROWS
from whyfun.findings.sample import Sample, combine
from whyfun.findings.sampler import draw_coefficients

MOST_FEATURES = 48
MOST_PRODUCTS = 240
MANY_ROWS = 2000
"""From here on, a term that shows no sign of an effect is not worth its cost in the fit."""


def product_prior(sample: Sample) -> Floats:
    """(leads, leads) The relative plausibility of a parameter's lead times another's lead."""
    as_parameter, as_partner = [], []
    for axis in sample.axes:
        first = np.eye(axis.leads)[0]
        even = np.full(axis.leads, 1 / axis.leads)
        bend = np.array([1.0, 0.12])[: axis.leads]
        as_parameter.append(axis.is_parameter * (even if axis.unordered else bend))
        partner = 1.0 if axis.moderates else 0.1 * axis.is_parameter
        as_partner.append(partner * (even if axis.unordered else first))
    prior = np.outer(np.concatenate(as_parameter), np.concatenate(as_partner))
    return np.where(sample.lead_owners[:, None] == sample.lead_owners, 0.0, prior)


@dataclass(frozen=True, eq=False)
class Terms:
    """The columns of one outcome's model: the shapes of `mains`, then `products`."""

    sample: Sample
    mains: dict[int, slice]
    """The columns of each axis that is in the model."""
    products: Ints
    """(products, 2) A parameter's lead and its partner's, sorted by parameter."""
    prior: Floats

    @cached_property
    def owners(self) -> Ints:
        """(columns, 2) The axes of each column; a main effect names its axis twice."""
        widths = [columns.stop - columns.start for columns in self.mains.values()]
        mains = np.repeat(np.array(list(self.mains), dtype=np.int64), widths)
        return np.vstack([np.column_stack([mains, mains]), self.sample.lead_owners[self.products]])

    def columns(self, rows: slice) -> Floats:
        leads = self.sample.leads[rows]
        products = leads[:, :, self.products[:, 0]] * leads[:, :, self.products[:, 1]]
        mains = [self.sample.columns(axis, rows) for axis in self.mains]
        return np.hstack([*mains, combine(products, self.sample.signs[rows])])

    def predict(self, coefficients: Floats) -> Floats:
        """(models, columns) to (models, rows)."""
        chunks = range(0, len(self.sample), CHUNK_ROWS)
        return np.hstack([coefficients @ self.columns(slice(a, a + CHUNK_ROWS)).T for a in chunks])

    @cached_property
    def gram(self) -> Floats:
        scores = self.sample.response.scores
        return self.sample.noise.gram(
            lambda rows: np.column_stack([self.columns(rows), scores[rows]])
        )

    @cached_property
    def _slots(self) -> tuple[Ints, Floats]:
        """Room for a few shapes of each feature and a few products of each parameter."""
        spare = 1 + int(np.log10(max(len(self.sample), 100) / 100) * 2)
        slots = []
        for axis, columns in self.mains.items():
            shapes = columns.stop - columns.start
            feature = self.sample.axes[axis]
            if feature.unordered:
                odds = [1.0] + [0.3] * min(shapes - 2, 40)
            else:
                odds = [1.0] + [0.12] * min(spare + 3 * feature.rough, shapes - 1)
            slots += [(columns.start, columns.stop, odd) for odd in odds]
        first = len(self.prior) - len(self.products)
        _, starts, counts = np.unique(self.owners[first:, 0], return_index=True, return_counts=True)
        for start, count in zip(first + starts, counts, strict=True):
            odds = [0.6 if self.sample.pairwise else 0.35] + [0.06] * min(spare, count - 1)
            slots += [(start, start + count, odd) for odd in odds]
        table = np.array(slots).reshape(-1, 3)
        return table[:, :2].astype(np.int64), table[:, 2].copy()

    def draw(
        self,
        without: frozenset[int],
        rng: np.random.Generator,
        draws: int,
        thinning: int = 1,
        inflation: float = 1.0,
    ) -> Floats:
        """(draws, columns) from the posterior of the model that leaves some axes out."""
        left_out = np.zeros(len(self.sample.axes), dtype=bool)
        left_out[list(without)] = True
        prior = self.prior * ~left_out[self.owners].any(axis=1)
        rows = max(len(self.sample) - self.sample.noise.controls.shape[1], 1)
        return draw_coefficients(
            self.gram,
            rows,
            *self._slots,
            prior,
            draws=draws,
            thinning=thinning,
            inflation=inflation,
            rng=rng,
        )


def choose_terms(sample: Sample, plausible: Floats) -> Terms:
    """Every term at playtest sizes; in wide or long tables, those with the most promise."""
    weighed = sample.signs * sample.noise.weigh(sample.response.scores)[:, None]
    deviation = np.sqrt(np.sum(weighed**2)) + 1e-12
    least = 2.5 if len(sample) > MANY_ROWS else 0.0

    promise = np.full(len(sample.axes), -1.0)
    for number, axis in enumerate(sample.axes):
        if axis.acts:
            totals = np.bincount(axis.codes.ravel(), weighed.ravel(), len(axis.shapes))
            # A parameter that hardly differs between games has a small score for its strength.
            size = np.sqrt(np.mean(sample.row_leads[:, sample.leads_of(number)] ** 2)) + 1e-12
            promise[number] = np.abs(totals @ axis.shapes).max() / deviation / min(size, 1.0)
    mains, start = {}, 0
    for number in _strongest(promise, least, MOST_FEATURES).tolist():
        mains[number] = slice(start, start := start + len(sample.axes[number].prior))

    leads = sample.leads.reshape(weighed.size, -1)
    products = np.argwhere(plausible)
    promise = np.abs((leads.T * weighed.ravel()) @ leads)[plausible > 0] / deviation
    products = products[_strongest(promise, least, MOST_PRODUCTS)]
    of_parameter = np.bincount(sample.lead_owners, plausible.sum(axis=1))
    prior = plausible[tuple(products.T)] / of_parameter[sample.lead_owners[products[:, 0]]]
    priors = [sample.axes[number].prior for number in mains]
    return Terms(sample, mains, products, np.concatenate([*priors, prior]))


def _strongest(promise: Floats, least: float, most: int) -> Ints:
    order = np.argsort(-promise, kind="stable")[:most]
    return np.sort(order[promise[order] >= least])
