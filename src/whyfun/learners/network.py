"""The paper's network, one layer of sigmoid units, in the form that both its trainers compile."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from whyfun.arrays import Floats
from whyfun.kernels import kernel
from whyfun.learners.preference import Contrasts

Singles = NDArray[np.float32]
Places = NDArray[np.uint32]

# Rows are padded to a multiple of this, so that vectorised loops leave no scalar remainder.
LANES = 32


@dataclass(frozen=True, eq=False)
class Weights:
    """A network. Each neuron's incoming weights end with its bias."""

    hidden: Floats
    """(hidden, columns + 1)"""
    output: Floats
    """(hidden + 1,)"""

    def logits(self, columns: Floats) -> Floats:
        """From (games, columns) to (games,): the output before its sigmoid."""
        activations = expit(columns @ self.hidden[:, :-1].T + self.hidden[:, -1])
        return np.asarray(activations @ self.output[:-1] + self.output[-1])


def aligned(*shape: int) -> Singles:
    """An empty array that starts on a cache line. Vector loads that straddle two cost double."""
    size = math.prod(shape)
    memory = np.empty(size + 16, dtype=np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


def padded(rows: int) -> int:
    return math.ceil(rows / LANES) * LANES


def pack(contrasts: Contrasts, widest: int) -> tuple[Singles, Singles]:
    """Contrasts in blocks of at most `widest` rows, with the rows along the last axis.

    Returns games of shape (blocks, columns, 2 * width), first games then second, and answers of
    shape (blocks, 2, width): signs, which are 0 in the padding, and targets.
    """
    blocks = math.ceil(len(contrasts) / widest)
    width = padded(math.ceil(len(contrasts) / blocks))
    games = np.zeros((blocks * width, *contrasts.games.shape[1:]), dtype=np.float32)
    answers = np.zeros((blocks * width, 2), dtype=np.float32)
    games[: len(contrasts)] = contrasts.games
    answers[: len(contrasts)] = np.column_stack([contrasts.signs, contrasts.targets])
    packed = aligned(blocks, games.shape[2], 2, width)
    packed[:] = games.reshape(blocks, width, 2, -1).transpose(0, 3, 2, 1)
    by_block = answers.reshape(blocks, width, 2).transpose(0, 2, 1).copy()
    return packed.reshape(blocks, -1, 2 * width), by_block


@kernel(fastmath=True)
def sigmoid(x: np.float32) -> np.float32:
    """A Padé approximant, within 5e-5 of the logistic function. Unlike `exp`, it vectorises."""
    single = np.float32
    x = min(max(x, single(-9.94)), single(9.94))
    square = x * x
    odd = ((square + single(1512)) * square + single(277200)) * square + single(8648640)
    even = ((square * single(448) + single(201600)) * square + single(15966720)) * square
    return single(0.5) + single(4) * x * odd / (even + single(138378240))


@kernel(fastmath=True, forceinline=True)
def weigh(weights: Singles, places: Places, inputs: Singles, sums: Singles) -> None:
    """One neuron's sums over many games: `weights[i] * inputs[places[i]]`, plus the bias after."""
    last, zero = len(places) - 1, np.float32(0)
    bias = weights[last + 1]
    for game in range(len(sums)):
        sums[game] = bias
    # Five inputs a pass, since one would spend its time in loading and storing the sums.
    for i in range(0, last + 1, 5):
        a, u = places[i], weights[i]
        b, v = (places[i + 1], weights[i + 1]) if i + 1 <= last else (a, zero)
        c, w = (places[i + 2], weights[i + 2]) if i + 2 <= last else (a, zero)
        d, x = (places[i + 3], weights[i + 3]) if i + 3 <= last else (a, zero)
        e, y = (places[i + 4], weights[i + 4]) if i + 4 <= last else (a, zero)
        for game in range(len(sums)):
            sums[game] += (
                u * inputs[a, game]
                + v * inputs[b, game]
                + w * inputs[c, game]
                + x * inputs[d, game]
                + y * inputs[e, game]
            )


@kernel(fastmath=True, forceinline=True)
def squash(sums: Singles) -> None:
    for game in range(len(sums)):
        sums[game] = sigmoid(sums[game])
