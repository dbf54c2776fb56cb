"""Each numerical part against a slow, plain version or a library."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from whyfun.findings import noise as noise_module
from whyfun.findings.link import calibrate
from whyfun.findings.noise import make_noise
from whyfun.findings.redraw import by_flipping, by_permuting, p_value
from whyfun.findings.sample import incidence
from whyfun.findings.sampler import draw_coefficients
from whyfun.findings.verdicts import q_values


def test_q_values_with_equal_weights_are_scipys():
    p = np.random.default_rng(0).random(40) ** 3
    assert q_values(p, np.ones(40)) == pytest.approx(stats.false_discovery_control(p))


def test_permuting_matches_the_enumeration_of_all_orders():
    rng = np.random.default_rng(1)
    x, y = (column - column.mean() for column in rng.standard_normal((2, 7)))
    y += 0.8 * x
    exact = np.mean([abs(np.dot(order, y)) >= abs(x @ y) - 1e-12 for order in permutations(x)])
    draws = [
        p_value(by_permuting(x[:, None], 0, y[:, None], seed), np.ones(1), 0, 4000)
        for seed in range(30)
    ]
    assert np.mean(draws) == pytest.approx(exact, rel=0.12)


def test_permuted_products_are_those_of_the_moved_rows():
    rng = np.random.default_rng(2)
    shapes, residuals = rng.standard_normal((4, 2)), rng.standard_normal((4, 3))
    redraw = by_permuting(shapes, 1, residuals, seed=0)
    possible = [
        by_permuting(shapes[list(order)], 1, residuals, 0).observed
        for order in permutations(range(4))
    ]
    assert all(np.isclose(draw, possible).all(axis=1).any() for draw in redraw.draw(0, 20))


def test_flipping_matches_the_enumeration_of_all_signs():
    parts = np.random.default_rng(3).standard_normal(10) + 0.6
    sums = np.array(list(product([-1, 1], repeat=10))) @ parts
    exact = np.mean(np.abs(sums) >= abs(parts.sum()) - 1e-12)
    draws = [
        p_value(by_flipping(parts[:, None], np.zeros(1), seed), np.ones(1), 0, 4000)
        for seed in range(30)
    ]
    assert np.mean(draws) == pytest.approx(exact, rel=0.12)


def test_noise_is_generalised_least_squares(monkeypatch):
    monkeypatch.setattr(noise_module, "CHUNK_ROWS", 7)
    rng = np.random.default_rng(4)
    players, variants = np.sort(rng.integers(12, size=60)), rng.integers(6, size=(60, 1))
    answers = rng.standard_normal(12)[players] + rng.standard_normal(6)[variants[:, 0]]
    controls, columns = np.column_stack([np.ones(60), rng.random(60)]), rng.random((60, 3))
    noise = make_noise(players, controls, answers)
    noise = noise.with_variants(incidence(variants, np.ones((60, 1))), answers, columns)
    assert noise.block_ratio > 0.1
    assert noise.variant_ratio > 0.1

    covariance = np.eye(60) + noise.block_ratio * (players[:, None] == players)
    inverse = np.linalg.inv(covariance + noise.variant_ratio * (variants == variants.T))
    weighed = inverse @ controls
    precision = inverse - weighed @ np.linalg.solve(controls.T @ weighed, weighed.T)
    assert noise.weigh(columns) == pytest.approx(precision @ columns)
    assert noise.gram(lambda rows: columns[rows]) == pytest.approx(columns.T @ precision @ columns)


def test_the_sampler_finds_least_squares_where_the_data_are_clear():
    rng = np.random.default_rng(5)
    columns = rng.standard_normal((3000, 6))
    answers = columns[:, [0, 4]] @ [0.5, -0.3] + rng.standard_normal(3000)
    both = np.column_stack([columns, answers])
    slots = np.array([[0, 2], [2, 4], [4, 6]])
    options = {"draws": 2000, "thinning": 1, "inflation": 1.0, "rng": rng}
    draws = draw_coefficients(both.T @ both, 3000, slots, np.ones(3), np.full(6, 0.5), **options)
    expected = np.linalg.lstsq(columns[:, [0, 4]], answers)[0]
    assert draws[:, [0, 4]].mean(axis=0) == pytest.approx(expected, abs=0.005)
    assert draws[:, [0, 4]].std(axis=0) == pytest.approx(3000**-0.5, rel=0.1)
    assert np.mean(draws[:, [1, 2, 3, 5]] != 0) < 0.1


def test_the_link_recovers_a_logistic_model():
    shares, latent = np.full(41, 1 / 41), np.linspace(-2, 2, 41)
    chance = expit(latent - 0.7)
    mean = shares @ chance
    scores = (np.array([0.0, 1.0]) - mean) / np.sqrt(mean * (1 - mean))
    slope = np.polyfit(latent, scores[0] + chance * np.diff(scores), 1)[0]
    link = calibrate(np.array([1 - mean, mean]) * 1e4, scores, slope * latent, shares)
    assert link.expect(np.array([0.0, 1.0]), slope * latent) == pytest.approx(chance, abs=0.005)
