"""An outcome's posterior as a function of the settings."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from whyfun.arrays import Floats, Ints
from whyfun.findings.examine import Fit
from whyfun.findings.link import Link
from whyfun.findings.response import Response

Places = Mapping[str, int | Ints]
"""Each feature's place on its axis, or one for each candidate. Absent means on average."""


@dataclass(frozen=True)
class Product:
    """A parameter's leading shape times a partner's."""

    tables: dict[str, Floats]
    draws: Floats


@dataclass(frozen=True)
class Surface:
    response: Response
    mains: dict[str, Floats]
    """(draws, places + 1) for each feature."""
    products: tuple[Product, ...]
    link: Link
    """For the settings' effects alone, so that it averages over players."""
    draws: int

    def effects(self, places: Places) -> Floats:
        """(draws, candidates)"""
        shared, effects = np.zeros((self.draws, 1)), np.zeros((self.draws, 1))
        for name, place in places.items():
            if name in self.mains and np.ndim(place):
                effects = effects + self.mains[name][:, place]
            elif name in self.mains:
                shared[:, 0] += self.mains[name][:, place]
        present = [p for p in self.products if p.tables.keys() <= places.keys()]
        values = np.ones((len(present), candidates(places)))
        for row, product in zip(values, present, strict=True):
            for name, table in product.tables.items():
                row *= table[places[name]]
        draws = np.array([product.draws for product in present]).reshape(-1, self.draws)
        return np.asarray(shared + effects + draws.T @ values)

    def measure(self, places: Places) -> Floats:
        """(draws, candidates) in the terms of the outcome's measure."""
        if self.response.variable.compare:
            return np.asarray(expit(self.link.slope * self.effects(places)))
        return self.link.expect(self.response.measured, self.effects(places))

    def worth(self, places: Places) -> Floats:
        """(draws, candidates) for an outcome with a goal, in weighted standard deviations."""
        worth = self.response.worth
        assert worth is not None
        if self.response.variable.compare:
            return self.effects(places) * utility_worth(self.response)
        return self.link.expect(worth, self.effects(places))


def candidates(places: Places) -> int:
    return max((len(place) for place in places.values() if not isinstance(place, int)), default=1)


def utility_worth(response: Response) -> float:
    """What a comparison's effect of one standard deviation is worth."""
    return response.variable.weight * (1 if response.variable.goal == "max" else -1)


def make_surface(fit: Fit) -> Surface:
    terms, sample = fit.terms, fit.terms.sample
    mains = {
        sample.axes[axis].name: fit.draws[:, columns] @ sample.axes[axis].shapes.T
        for axis, columns in terms.mains.items()
        if fit.draws[:, columns].any()
    }
    products = []
    first = len(terms.prior) - len(terms.products)
    # A product that hardly ever enters the model costs time and changes nothing.
    for product in np.flatnonzero(np.mean(fit.draws[:, first:] != 0, axis=0) >= 0.02):
        leads = terms.products[product]
        tables = {
            sample.axes[axis].name: sample.axes[axis].shapes[:, lead - sample.lead_starts[axis]]
            for axis, lead in zip(sample.lead_owners[leads], leads, strict=True)
        }
        products.append(Product(tables, fit.draws[:, first + product].copy()))

    link = fit.link
    if not sample.pairwise:
        settings = np.array([axis.is_parameter for axis in sample.axes])[terms.owners].all(axis=1)
        link = sample.response.link(terms.predict((fit.draws.mean(axis=0) * settings)[None])[0])
    return Surface(sample.response, mains, tuple(products), link, len(fit.draws))
