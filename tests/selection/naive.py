"""SVM elimination as section 4.7.2 of the thesis states it, on scikit-learn's SVC."""

import numpy as np
from sklearn.base import clone
from sklearn.metrics.pairwise import pairwise_kernels


def naive_ranks(svc, X, y, owners=None):
    """Each feature's rank, from 1. `owners` gives the feature of each column of standardised X."""
    owners = np.arange(X.shape[1]) if owners is None else owners
    alive, ranks = list(range(owners.max() + 1)), np.ones(owners.max() + 1, dtype=int)
    while len(alive) > 1:
        used = np.isin(owners, alive)
        model = clone(svc).fit(X[:, used], y)
        gamma = 1 / X[:, used].var(axis=0).sum() if svc.gamma == "scale" else svc.gamma
        # The best feature to drop leaves the most of ½αᵀHα, and so has the smallest DJ.
        left = [_objective(model, owners[used] != feature, gamma) for feature in alive]
        ranks[alive[np.argmax(left)]] = len(alive)
        del alive[np.argmax(left)]
    return ranks


def _objective(model, columns, gamma):
    beta, vectors = model.dual_coef_[0], model.support_vectors_[:, columns]
    gram = pairwise_kernels(vectors, metric=model.kernel, filter_params=True, gamma=gamma)
    return beta @ gram @ beta / 2
