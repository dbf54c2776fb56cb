"""BoTorch's Gaussian processes as advisers: each names the peak of its posterior mean."""

import time
import warnings

import polars as pl
import torch
from botorch.acquisition import PosteriorMean
from botorch.exceptions import ModelFittingError
from botorch.fit import fit_gpytorch_mll
from botorch.models import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood, SingleTaskGP
from botorch.models.map_saas import EnsembleMapSaasSingleTaskGP
from botorch.optim import optimize_acqf_mixed
from gpytorch.mlls import ExactMarginalLogLikelihood

from benchmarks.game_worlds import SETTINGS

torch.set_num_threads(1)


def advise(name: str, table: pl.DataFrame, switches: list[int]) -> tuple[dict[str, float], float]:
    """The game that the named process advises, and the seconds of CPU that this took."""
    torch.manual_seed(0)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        model, likelihood = _comparisons(table) if name == "PairwiseGP" else _ratings(name, table)
        try:
            fit_gpytorch_mll(likelihood)
        except ModelFittingError:
            model.eval()  # It advises from its starting hyperparameters.
        bounds = torch.tensor([[0.0], [1.0]], dtype=torch.double).repeat(1, len(SETTINGS))
        fixed = [{place: value} for place in switches for value in (0.0, 1.0)] or [{}]
        game, _ = optimize_acqf_mixed(PosteriorMean(model), bounds, 1, 8, fixed, raw_samples=512)
    return dict(zip(SETTINGS, game[0].tolist(), strict=True)), time.process_time() - start


def _ratings(name: str, table: pl.DataFrame) -> tuple:
    fun = pl.col("fun").cast(float)
    if table["player"].is_duplicated().any():
        fun -= fun.mean().over("player")
    process = {"SingleTaskGP": SingleTaskGP, "MapSaas": EnsembleMapSaasSingleTaskGP}[name]
    model = process(_tensor(table.select(SETTINGS)), _tensor(table.select(fun)))
    return model, ExactMarginalLogLikelihood(model.likelihood, model)


def _comparisons(table: pl.DataFrame) -> tuple:
    games = [_tensor(table.select(name + side for name in SETTINGS)) for side in ("_a", "_b")]
    pairs = torch.arange(2 * len(table)).reshape(2, -1).T
    first_won = torch.tensor((table["fun"] == "A").to_list())[:, None]
    model = PairwiseGP(torch.cat(games), torch.where(first_won, pairs, pairs.flip(1)))
    return model, PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model)


def _tensor(frame: pl.DataFrame) -> torch.Tensor:
    return torch.tensor(frame.to_numpy(), dtype=torch.double)
