import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from whyfun.learners.svm_solver import add_losses, fill_gram, solve


def problem(rows=70):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, 5))
    return X, np.where(X[:, 0] + X[:, 1] ** 2 + rng.normal(size=rows) > 1, 1.0, -1.0), rng


def gram_of(X, gamma):
    gram = np.empty((len(X), len(X)))
    fill_gram(X.T.copy(), X.T.copy(), gamma, gram)
    return gram


def decide(gram, signs, limits, beta=None):
    decisions = np.empty(len(signs))
    solve(gram, signs, limits, 1e-7, np.zeros(len(signs)) if beta is None else beta, decisions)
    return decisions


@pytest.mark.parametrize("gamma", [1e-4, 0.3, 1e4])
def test_radial_kernel_matches_the_exponential(gamma):
    X, _, _ = problem()
    np.testing.assert_allclose(gram_of(X, gamma), rbf_kernel(X, gamma=gamma), atol=1e-9)


@pytest.mark.parametrize("gamma", [0.0, 0.2])
@pytest.mark.parametrize("C", [0.001, 0.3, 10.0])
def test_decisions_match_libsvm_with_copied_and_held_out_rows(gamma, C):
    X, signs, rng = problem()
    copies = rng.poisson(size=len(X))
    svc = SVC(C=C, kernel="rbf" if gamma else "linear", gamma=gamma or "scale", tol=1e-7)
    svc.fit(X.repeat(copies, axis=0), signs.repeat(copies))
    decisions = decide(gram_of(X, gamma), signs, C * copies)
    np.testing.assert_allclose(decisions, svc.decision_function(X), atol=1e-3)


def test_a_warm_start_reaches_the_same_machine():
    X, signs, _ = problem()
    limits, beta = np.ones(len(X)), np.zeros(len(X))
    decide(gram_of(X, 0.2), signs, limits, beta)
    fewer = gram_of(X[:, 1:], 0.2)
    warm, cold = decide(fewer, signs, limits, beta), decide(fewer, signs, limits)
    np.testing.assert_allclose(warm, cold, atol=1e-5)


@pytest.mark.parametrize("only", [-1.0, 1.0])
def test_one_class_alone_is_predicted_everywhere(only):
    X, signs, _ = problem()
    assert (np.sign(decide(gram_of(X, 0.0), signs, 1.0 * (signs == only))) == only).all()


@pytest.mark.parametrize("gamma", [0.0, 0.2])
def test_dj_is_the_objective_lost_with_all_of_a_features_columns(gamma):
    X, _, rng = problem()
    owners, beta = np.array([0, 1, 1, 1, 2]), rng.normal(size=len(X)) * (rng.random(len(X)) < 0.7)
    losses = np.zeros(3)
    add_losses(X.T.copy(), owners, beta, gamma, losses)
    lost = [gram_of(X, gamma) - gram_of(X[:, owners != feature], gamma) for feature in range(3)]
    np.testing.assert_allclose(losses, [beta @ gram @ beta / 2 for gram in lost], atol=1e-8)
