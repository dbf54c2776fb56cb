"""The sampler's parts against a plain version, a library or the prior itself."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numba import njit
from scipy import stats

from benchmarks.null_studies import UNIT, dataset
from whyfun import Study
from whyfun.dataset import load_dataset
from whyfun.inference import fit, gaussian, make_features, observe
from whyfun.inference.chain import Chain
from whyfun.inference.directions import MODERATOR, SIZE
from whyfun.inference.priors import PRIORS
from whyfun.inference.random_effects import shrinkage_evidence
from whyfun.inference.transform import choose_transform
from whyfun.model.links import normal

BOUNDS = [(-np.inf, 0.4), (-0.3, 0.2), (-2, 1.5), (0.1, np.inf), (3, 3.2), (-np.inf, -4)]


@njit
def truncated(low, high, rng):
    draws = [gaussian.draw_between(low, high, rng) for _ in range(4000)]
    return draws, gaussian.moments_between(low, high)


@njit
def evidences(totals, information):
    single = gaussian.log_evidence(totals[0], information[0], 0.3, 0.2)
    return single, shrinkage_evidence(totals, information, 0.4, 0.7)


@pytest.mark.parametrize(("low", "high"), BOUNDS)
def test_truncated_normal_draws_and_moments_are_scipys(low, high):
    draws, moments = truncated(float(low), float(high), np.random.default_rng(0))
    truth = stats.truncnorm(low, high)
    assert stats.kstest(draws, truth.cdf).pvalue > 0.001
    assert moments == pytest.approx((truth.mean(), truth.moment(2)))


def test_bayes_factors_are_ratios_of_normal_densities():
    rng = np.random.default_rng(1)
    design = np.eye(40)[rng.integers(40, size=90)] * rng.normal(size=(90, 1))
    answers, column, eye = rng.normal(size=90), design[:, 0], np.eye(90)
    single, block = evidences(answers @ design, np.sum(design**2, axis=0))

    def log_density(mean, covariance):
        return stats.multivariate_normal(mean * column, covariance).logpdf(answers)

    with_one = log_density(0.3, eye + 0.2**2 * np.outer(column, column))
    assert single == pytest.approx(with_one - log_density(0, eye))
    with_all = log_density(0, 0.7**2 * (eye + 0.4 * design @ design.T))
    assert block == pytest.approx(with_all - log_density(0, 0.7**2 * eye))


def silent_chain(table):
    """On 30 answers, each a lower bound so low that any value passes it."""
    rows = observe(table, make_features(table), table.study.outcomes["fun"])
    silent = replace(rows.response, scores=np.full(30, -1e3), censored=np.ones(30, dtype=bool))
    priors = PRIORS._replace(noise_sd=30.0, noise_rows=1e4)
    return Chain.start(replace(rows, response=silent), priors)


def test_the_number_of_choices_that_stand_apart_follows_its_prior():
    rng, columns = (
        np.random.default_rng(2),
        {"level": np.arange(30) % 15, "fun": np.arange(30) ** 0.5},
    )
    chain = silent_chain(dataset(columns, parameters={"level": {"choices": list(range(15))}}))
    counts = []
    for _ in range(8000):
        chain.advance(10, 0, rng)
        counts.append(np.count_nonzero(chain.curves.shapes[0] >= 0))
    odds = np.append(1, PRIORS.second_shape_odds * PRIORS.further_shape_odds ** np.arange(4))
    shares = np.bincount(counts)[1:] / np.count_nonzero(counts)
    assert shares == pytest.approx(odds / odds.sum(), abs=0.025)
    assert np.mean(np.array(counts) > 0) == pytest.approx(1 / 3, abs=0.03)


def test_with_answers_that_say_nothing_the_chain_draws_from_the_prior():
    rng = np.random.default_rng(2)
    columns = {name: rng.random(30) for name in [*"abcdefgh", "age", "fun"]}
    table = dataset(columns, parameters=dict.fromkeys("abcdefgh", UNIT), traits={"age": {}})
    chain, priors, choices, shaped = silent_chain(table), PRIORS, [], []
    for _ in range(4000):
        chain.advance(3, 30, rng)
        choices.append(chain.directions.choices[:-1].copy())
        shaped.append(chain.curves.shapes[:, 0] >= 0)
    sizes, moderators = np.array(choices)[:, :, SIZE], np.array(choices)[:, :, MODERATOR]
    assert np.mean(sizes > 0, axis=0) == pytest.approx(priors.direction_chances, abs=0.04)
    shares = np.bincount(sizes[sizes > 0] - 1) / np.count_nonzero(sizes)
    assert shares == pytest.approx(priors.direction_sizes, abs=0.03)
    assert np.mean(moderators[sizes > 0] >= 0) == pytest.approx(priors.moderator_chance, abs=0.04)
    expected = priors.drivers / (priors.drivers + priors.bystanders)
    assert np.mean(shaped) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("bend", "power"), [(np.exp, 0), (lambda z: 20 + z, 1), (lambda z: (4 + z) ** 2, 0.5)]
)
def test_the_scale_on_which_effects_add_up_is_found(bend, power):
    rng = np.random.default_rng(3)
    design = rng.normal(size=(3000, 2))
    numbers = bend(design @ [0.5, 0.4] + rng.normal(0, 0.5, 3000))
    transform = choose_transform(numbers, np.zeros(3000, dtype=bool), design, duration=False)
    assert transform.power == power
    assert transform.backward(transform.forward(numbers)) == pytest.approx(numbers)


def test_the_exported_models_normal_curve_is_scipys():
    z = np.linspace(-40, 40, 4001)
    assert normal(z) == pytest.approx(stats.norm.cdf(z), abs=2e-7)


def test_several_odd_choices_of_many_are_each_measured_in_full():
    rng, levels = np.random.default_rng(0), [f"level {n}" for n in range(60)]
    truth, played = np.zeros(60), rng.integers(60, size=1500)
    truth[:4] = 2, -2, -2, 2
    study = Study(randomized=True, parameters={"level": {"choices": levels}}, outcomes={"fun": {}})
    table = {"level": np.take(levels, played), "fun": truth[played] + rng.normal(size=1500)}
    data = load_dataset(pl.DataFrame(table), study)
    posterior = fit(observe(data, make_features(data), study.outcomes["fun"]))
    means = posterior.draws.measure({posterior.rows.axes[0]: np.arange(60.0)}).mean(axis=0)
    assert means[:4] == pytest.approx(truth[:4], abs=0.55)
    assert means[4:].std() < 0.1
