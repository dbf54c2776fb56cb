"""The paper's network, trained by gradient."""

from typing import Any

import numpy as np

from whyfun.arrays import Floats
from whyfun.kernels import kernel
from whyfun.learners.network import Places, Singles, Weights, aligned, pack, sigmoid, squash, weigh
from whyfun.learners.preference import Contrasts, PreferenceLearner

BLOCK = 256
"""Pairs whose activations fit in the processor's cache together."""
DECAY, SPARSITY = 0.2, 1.4
"""Chosen on simulated studies of 100 pairs, with 2 to 11 features."""
SMOOTHING = 0.1
"""Rounds off the input penalty's corner at zero."""
OFFSET_DECAY = 0.1


class RankNet(PreferenceLearner):
    """`EvolvedNetwork`'s network, trained on the pairwise logistic loss (Burges et al., 2005).

    Inputs are standardised. The loss is summed over pairs, so the penalty fades as they grow in
    number. `alpha` scales it: weight decay on every weight, plus the length of each input's
    weights, which switches useless inputs off. Training takes `epochs` steps of resilient
    propagation on all the pairs, and needs no learning rate.

    Fitted: `weights_` and `order_effect_`. `utility` is the output before its sigmoid, so
    `decision_function` is the log-odds that the first game wins.

    >>> X = np.random.default_rng(0).random((100, 2, 3))
    >>> fun = -((X[..., 0] - 0.5) ** 2)
    >>> model = RankNet(random_state=0).fit(X, fun[:, 0] > fun[:, 1])
    >>> int(model.utility([[0.1, 0.5, 0.5], [0.5, 0.5, 0.5], [0.9, 0.5, 0.5]]).argmax())
    1
    """

    def __init__(
        self,
        hidden: int = 20,
        alpha: float = 1.0,
        epochs: int = 200,
        *,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.alpha = alpha
        self.epochs = epochs
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, contrasts: Contrasts, rng: np.random.Generator) -> None:
        self._require("hidden", 1, whole=True)
        self._require("epochs", 1, whole=True)
        self._require("alpha", 0)
        columns = contrasts.games.shape[2]
        games, answers = pack(contrasts, BLOCK)
        # A row for each hidden neuron: its weights, its bias, and its weight in the output.
        # The last row starts with the two offsets.
        weights = rng.standard_normal((self.hidden + 1, columns + 2)).astype(np.float32)
        weights[:, :columns] *= 2 / np.sqrt(columns)
        weights[:, -1] *= 0.1
        weights[:, -2] *= 2
        weights[-1] = 0
        places = np.arange(max(columns, self.hidden), dtype=np.uint32)
        scratch = aligned(self.hidden + 2, games.shape[2])
        _train(weights, games, answers, places, scratch, float(self.alpha), self.epochs)
        neurons = weights[:-1].astype(float)
        self.weights_ = Weights(neurons[:, :-1], np.append(neurons[:, -1], 0.0))
        self.order_effect_ = float(weights[-1, 0])

    def _utility(self, columns: Floats) -> Floats:
        return self.weights_.logits(columns)


@kernel(fastmath=True)
def loss_gradient(
    weights: Singles, games: Singles, answers: Singles, places: Places, scratch: Singles
) -> Singles:
    """The gradient of the logistic loss, for blocks of games and answers from `pack`."""
    hidden, columns, width = len(weights) - 1, games.shape[1], answers.shape[2]
    gradient, output = np.zeros(weights.shape, np.float32), np.zeros(hidden + 1, np.float32)
    for unit in range(hidden):
        output[unit] = weights[unit, -1]
    errors, blame, one = scratch[hidden], scratch[hidden + 1], np.float32(1)
    for block in range(len(games)):
        for unit in range(hidden):
            weigh(weights[unit], places[:columns], games[block], scratch[unit])
        for unit in range(hidden):
            squash(scratch[unit])
        weigh(output, places[:hidden], scratch, blame)
        order, level = weights[hidden, 0], weights[hidden, 1]
        total = balance = np.float32(0)
        for row in range(width):
            sign, second = answers[block, 0, row], np.uintp(width + row)
            lead = blame[row] + sign * blame[second] + (order if sign < 0 else level)
            error = abs(sign) * (sigmoid(lead) - answers[block, 1, row])
            errors[row], errors[second] = error, sign * error
            total, balance = total + error, balance + sign * error
        gradient[hidden, 0] += (total - balance) / 2
        gradient[hidden, 1] += (total + balance) / 2
        for unit in range(hidden):
            outgoing, on_output, on_bias = output[unit], np.float32(0), np.float32(0)
            for game in range(len(errors)):
                share = errors[game] * scratch[unit, game]
                blame[game] = share * outgoing * (one - scratch[unit, game])
                on_output, on_bias = on_output + share, on_bias + blame[game]
            gradient[unit, columns] += on_bias
            gradient[unit, columns + 1] += on_output
            for column in range(columns):
                on_weight = np.float32(0)
                for game in range(len(errors)):
                    on_weight += blame[game] * games[block, column, game]
                gradient[unit, column] += on_weight
    return gradient


@kernel(fastmath=True)
def add_penalty_gradient(weights: Singles, alpha: float, gradient: Singles) -> None:
    """Add the gradient of the weight decay, and of the length of each input's weights."""
    hidden, columns = len(weights) - 1, weights.shape[1] - 2
    for column in range(columns + 2):
        squares = SMOOTHING**2
        for unit in range(hidden):
            squares += weights[unit, column] ** 2
        decay = alpha * (DECAY + (SPARSITY / np.sqrt(squares) if column < columns else 0))
        for unit in range(hidden):
            gradient[unit, column] += decay * weights[unit, column]
        gradient[hidden, column] += OFFSET_DECAY * weights[hidden, column]


@kernel(fastmath=True)
def _train(
    weights: Singles,
    games: Singles,
    answers: Singles,
    places: Places,
    scratch: Singles,
    alpha: float,
    epochs: int,
) -> None:
    """iRprop-: each weight's step grows while its gradient keeps its sign, and halves if not."""
    single = np.float32
    steps, signs = np.zeros(weights.shape, single), np.zeros(weights.shape, single)
    steps[:] = 0.05
    for _ in range(epochs):
        gradient = loss_gradient(weights, games, answers, places, scratch)
        add_penalty_gradient(weights, alpha, gradient)
        for unit in range(weights.shape[0]):
            for column in range(weights.shape[1]):
                sign = single(gradient[unit, column] > 0) - single(gradient[unit, column] < 0)
                agreement = sign * signs[unit, column]
                growth = (
                    single(1) + max(agreement * single(0.2), 0) + min(agreement * single(0.5), 0)
                )
                steps[unit, column] = min(
                    max(steps[unit, column] * growth, single(1e-6)), single(1)
                )
                signs[unit, column] = sign if agreement >= 0 else single(0)
                weights[unit, column] -= signs[unit, column] * steps[unit, column]
