"""From the scale on which effects add up, back to answers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from whyfun.arrays import Floats
from whyfun.kernels import kernel


@dataclass(frozen=True)
class Link:
    """The chance of an answer above bin k is `sigmoid(slope * effect - cuts[k])`."""

    slope: float
    cuts: Floats

    def expect(self, values: Floats, effects: Floats) -> Floats:
        """The expected value, given one for each bin, at each of `effects` (any shape)."""
        # Tabulated, since there are far more effects than the curve has bends.
        low = effects.min()
        step = (effects.max() - low + 1e-9) / 127
        grid = low + step * np.arange(129)
        curve = values[0] + expit(self.slope * grid[:, None] - self.cuts) @ np.diff(values)
        positions = (effects - low) / step
        places = positions.astype(np.int64)
        return np.asarray(curve[places] + (positions - places) * np.diff(curve)[places])


def calibrate(counts: Floats, scores: Floats, effects: Floats, shares: Floats) -> Link:
    """The link under which `effects`, occurring in `shares`, explain answers with these counts.

    Each bin keeps its share of the answers, and the expected score rises one for one with the
    effect. Neither condition looks at which row gave which answer, so the link cannot undo the
    shrinkage of effects that are mere noise.
    """
    above = (counts.sum() - np.cumsum(counts)[:-1]).clip(0.25, counts.sum() - 0.25) / counts.sum()
    mean = float(shares @ effects)
    spread = max(float(np.sqrt(shares @ (effects - mean) ** 2)), 1e-6)
    # A few answers cannot show that an effect leaves no doubt at all.
    steepest = (4.0 if len(counts) <= 10 else 15.0) / spread
    slope, cuts = _solve(above, np.diff(scores), effects - mean, shares, min(steepest, 100.0))
    return Link(slope, cuts + slope * mean)


@kernel()
def _solve(
    above: Floats, steps: Floats, effects: Floats, shares: Floats, steepest: float
) -> tuple[float, Floats]:
    """Bisect on the slope, with Newton's method for the cuts at each."""
    cuts = np.empty(len(above))
    for k in range(len(above)):
        cuts[k] = np.log((1 - above[k]) / above[k])
    low, high, slope = 0.5, steepest, 1.0
    for _ in range(12):
        slope = np.sqrt(low * high)
        excess = 0.0
        for k in range(len(above)):
            covariance = 0.0
            for _ in range(60):
                mean, derivative, covariance = 0.0, 1e-12, 0.0
                for i in range(len(effects)):
                    chance = 1 / (1 + np.exp(cuts[k] - slope * effects[i]))
                    mean += shares[i] * chance
                    derivative += shares[i] * chance * (1 - chance)
                    covariance += shares[i] * chance * effects[i]
                step = (mean - above[k]) / derivative
                cuts[k] += min(1.0, max(-1.0, step))
                if abs(step) < 1e-3:
                    break
            excess += steps[k] * covariance
        for i in range(len(effects)):
            excess -= shares[i] * effects[i] ** 2
        if excess > 0:
            high = slope
        else:
            low = slope
    return slope, cuts
