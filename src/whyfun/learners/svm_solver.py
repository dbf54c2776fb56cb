"""Compiled support vector machines for the many small, similar fits of feature elimination.

The dual is solved for beta = y * alpha, by sequential minimal optimisation with the second-order
choice of pairs of Fan, Chen and Lin (2005), as in libsvm. Throughout:

- `columns` is (columns, rows), and `owners` (columns,) gives each column's feature;
- `signs` (rows,) is +1 or -1, and `limits` (rows,) is each row's C. A limit of 0 holds a row out;
- `gamma` is the radial kernel's width, or 0 for the linear kernel.
"""

import numpy as np

from whyfun.arrays import Bools, Floats, Ints
from whyfun.kernels import REORDER, kernel

# A row's number rides in the last bits of its score, so that finding the best row is an integer
# maximum, which compiles to vector instructions.
ROW_BITS = (1 << 20) - 1
MAGNITUDE = (1 << 63) - 1
NOBODY = -MAGNITUDE

# libsvm's bound on the steps of one fit.
MOST_STEPS = 10_000_000


def radial_widths(gamma: float | str, variances: Floats, used: Bools) -> Floats:
    """(fits,) `SVC`'s `gamma` as a number, in fits that use these (fits, columns) centred ones."""
    if not isinstance(gamma, str):
        return np.full(len(used), float(gamma))
    spread = used @ variances if gamma == "scale" else used.sum(axis=1)
    return np.asarray(1 / np.where(spread > 0, spread, 1.0))


@kernel()
def _key(score: float, row: int) -> int:
    bits = np.float64(score).view(np.int64)
    return ((bits ^ ((bits >> 63) & MAGNITUDE)) & ~ROW_BITS) | row  # type: ignore[return-value]


@kernel(fastmath={"contract"})
def _decay(x: float) -> float:
    """exp(-x) to within 1e-12, in plain arithmetic, since calls to `exp` do not vectorise."""
    t = min(x, 40.0) * (-1 / 256)
    power = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720))))))
    for _ in range(8):
        power *= power
    return power


@kernel(fastmath=REORDER)
def _distances(point: Floats, row: int, columns: Floats, out: Floats) -> None:
    """Squared distances from one row of `point` to the first `len(out)` rows of `columns`."""
    for other in range(len(out)):
        out[other] = 0.0
    for column in range(len(columns)):
        value = point[column, row]
        for other in range(len(out)):
            out[other] += (value - columns[column, other]) ** 2


@kernel(fastmath=REORDER)
def fill_gram(left: Floats, right: Floats, gamma: float, gram: Floats) -> None:
    """Write the kernel between each row of `left` and each of `right` into `gram`."""
    for row in range(len(gram)):
        line = gram[row]
        if gamma > 0:
            _distances(left, row, right, line)
            for other in range(len(line)):
                line[other] = _decay(gamma * line[other])
            continue
        for other in range(len(line)):
            line[other] = 0.0
        for column in range(len(right)):
            value = left[column, row]
            for other in range(len(line)):
                line[other] += value * right[column, other]


@kernel(fastmath={"contract"})
def solve(
    gram: Floats, signs: Floats, limits: Floats, tolerance: float, beta: Floats, decisions: Floats
) -> float:
    """Improve a feasible `beta` in place until it is optimal, and return the intercept.

    `decisions` receives the decision value of every row, held out or not.
    """
    rows = len(signs)
    slope, diagonal, low, high = np.empty(rows), np.empty(rows), np.empty(rows), np.empty(rows)
    for row in range(rows):
        slope[row], diagonal[row] = signs[row], gram[row, row]
        low[row] = min(0.0, signs[row] * limits[row])
        high[row] = max(0.0, signs[row] * limits[row])
    for row in range(rows):
        weight = beta[row]
        if weight != 0:
            for other in range(rows):
                slope[other] -= weight * gram[row, other]

    rising = falling = 0
    step = top = bottom = 0.0
    for _ in range(MOST_STEPS):
        best = worst = NOBODY
        for row in range(rows):
            moved = slope[row] - step * (gram[rising, row] - gram[falling, row])
            slope[row] = moved
            best = max(best, _key(moved, row) if beta[row] < high[row] else NOBODY)
            worst = max(worst, _key(-moved, row) if beta[row] > low[row] else NOBODY)
        if best == NOBODY or worst == NOBODY:
            # Only one class has any weight, so it is the answer everywhere.
            top = bottom = -1.0 if best == NOBODY else 1.0
            break
        rising = best & ROW_BITS
        top, bottom = slope[rising], slope[worst & ROW_BITS]
        if top - bottom < tolerance:
            break
        best, own = NOBODY, diagonal[rising]
        for row in range(rows):
            gap = top - slope[row]
            gain = gap * abs(gap) / max(own + diagonal[row] - 2 * gram[rising, row], 1e-12)
            best = max(best, _key(gain, row) if beta[row] > low[row] else NOBODY)
        falling = best & ROW_BITS
        curvature = max(own + diagonal[falling] - 2 * gram[rising, falling], 1e-12)
        room_up, room_down = high[rising] - beta[rising], beta[falling] - low[falling]
        step = min((top - slope[falling]) / curvature, room_up, room_down)
        beta[rising] = high[rising] if step == room_up else beta[rising] + step
        beta[falling] = low[falling] if step == room_down else beta[falling] - step

    # At the optimum the slope of every row strictly within its bounds equals the intercept.
    intercept = (top + bottom) / 2
    for row in range(rows):
        decisions[row] = signs[row] - slope[row] + intercept
    return intercept


@kernel(fastmath=REORDER)
def add_losses(columns: Floats, owners: Ints, beta: Floats, gamma: float, losses: Floats) -> None:
    """Add each feature's DJ = ½ βᵀKβ − ½ βᵀK(−feature)β (Guyon et al., 2002) to `losses`."""
    rows = len(beta)
    if gamma == 0:
        for column in range(len(columns)):
            weight = 0.0
            for row in range(rows):
                weight += beta[row] * columns[column, row]
            losses[owners[column]] += weight**2 / 2
        return
    distances, similarities, own = np.empty(rows), np.empty(rows), np.zeros(rows)
    for row in range(rows):
        if beta[row] == 0:
            continue
        _distances(columns, row, columns, distances[:row])
        for other in range(row):
            similarities[other] = _decay(gamma * distances[other])
        for column in range(len(columns)):
            value = columns[column, row]
            for other in range(row):
                own[other] += (value - columns[column, other]) ** 2
            if column + 1 == len(columns) or owners[column + 1] != owners[column]:
                loss = 0.0
                for other in range(row):
                    without = _decay(gamma * (distances[other] - own[other]))
                    loss += beta[other] * (similarities[other] - without)
                    own[other] = 0.0
                losses[owners[column]] += beta[row] * loss


@kernel()
def _gather(columns: Floats, owners: Ints, alive: Bools, used: Floats) -> tuple[Floats, Ints]:
    """The columns of living features, at the rows where `used` is not 0, and their owners."""
    width = height = 0
    for owner in owners:
        width += alive[owner]
    for weight in used:
        height += weight != 0
    kept, kept_owners = np.empty((width, height)), np.empty(width, np.int64)
    width = 0
    for column in range(len(owners)):
        if alive[owners[column]]:
            kept_owners[width], height = owners[column], 0
            for row in range(len(used)):
                if used[row] != 0:
                    kept[width, height] = columns[column, row]
                    height += 1
            width += 1
    return kept, kept_owners


@kernel()
def refit_losses(
    columns: Floats,
    owners: Ints,
    signs: Floats,
    limits: Floats,
    gammas: Floats,
    tolerance: float,
    alive: Bools,
    betas: Floats,
) -> Floats:
    """(passes, features) One step of many eliminations: refit each, and give its features' DJ.

    `limits`, `gammas`, `alive` and `betas` have a line for each pass. `betas` starts as zeros and
    carries each solution on to the next step, packed to the rows that the pass uses.
    """
    losses = np.zeros(alive.shape)
    for run in range(len(alive)):
        kept, kept_owners = _gather(columns, owners, alive[run], limits[run])
        rows = 0
        own_signs, own_limits = np.empty(kept.shape[1]), np.empty(kept.shape[1])
        for row in range(len(signs)):
            if limits[run, row] != 0:
                own_signs[rows], own_limits[rows] = signs[row], limits[run, row]
                rows += 1
        gram, beta = np.empty((rows, rows)), betas[run][:rows]
        fill_gram(kept, kept, gammas[run], gram)
        solve(gram, own_signs, own_limits, tolerance, beta, np.empty(rows))
        add_losses(kept, kept_owners, beta, gammas[run], losses[run])
    return losses


@kernel()
def solve_each(
    gram: Floats, signs: Floats, limits: Floats, tolerance: float, betas: Floats
) -> Floats:
    """(fits, rows) The decision values of one fit for each line of `limits` and `betas`."""
    decisions = np.empty(limits.shape)
    for fit in range(len(limits)):
        solve(gram, signs, limits[fit], tolerance, betas[fit], decisions[fit])
    return decisions
