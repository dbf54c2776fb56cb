"""The curve that joins the entries of a model's tables."""

import numpy as np
from numpy.typing import ArrayLike

from whyfun.arrays import Floats


def spline(table: ArrayLike, positions: ArrayLike) -> Floats:
    """The Catmull-Rom spline through a table whose entries span positions 0 to 1 evenly.

    Positions outside 0 to 1 are clamped, and a missing one (NaN) gives 0. A table of shape
    (entries, ...) holds several curves, and the result has shape (*positions.shape, ...), so
    `spline(np.eye(entries), positions)` is the basis in which the curve is linear.

    >>> spline([0, 1, 0], [0, 0.25, 0.5]).tolist()
    [0.0, 0.625, 1.0]
    """
    pieces = cubics(np.asarray(table, dtype=np.float64))
    places = np.asarray(positions, dtype=np.float64)
    along = np.clip(np.nan_to_num(places), 0, 1) * len(pieces)
    piece = np.minimum(along.astype(np.int64), len(pieces) - 1)
    per_curve = (..., *[None] * (pieces.ndim - 2))
    values = cubic(pieces[piece], (along - piece)[per_curve])
    return np.where(np.isnan(places)[per_curve], 0.0, values)


def cubics(table: Floats) -> Floats:
    """The cubic between each two entries: shape (entries − 1, ..., 4), constant term first."""
    padded = np.concatenate([2 * table[:1] - table[1:2], table, 2 * table[-1:] - table[-2:-1]])
    slopes = (padded[2:] - padded[:-2]) / 2
    rise, leaving, arriving = np.diff(table, axis=0), slopes[:-1], slopes[1:]
    return np.stack(
        [table[:-1], leaving, 3 * rise - 2 * leaving - arriving, leaving + arriving - 2 * rise],
        axis=-1,
    )


def cubic(piece: Floats, t: Floats) -> Floats:
    return piece[..., 0] + t * (piece[..., 1] + t * (piece[..., 2] + t * piece[..., 3]))


def cubic_slope(piece: Floats, t: Floats) -> Floats:
    return piece[..., 1] + t * (2 * piece[..., 2] + t * 3 * piece[..., 3])
