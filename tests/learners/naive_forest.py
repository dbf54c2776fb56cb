"""A slow, plain random forest to compare the compiled one with."""

from itertools import combinations

import numpy as np


def purity(labels, right):
    """The weighted sum of squared class shares on the two sides: larger is a better split."""
    return sum((np.bincount(labels[side]) ** 2).sum() / side.sum() for side in (right, ~right))


def all_splits(column, unordered):
    """Every way to part a column's values, as functions that say which rows go right."""
    seen = np.unique(column)
    if unordered:
        subsets = (s for size in range(1, len(seen)) for s in combinations(seen[1:], size))
        return [lambda values, s=subset: np.isin(values, s) for subset in subsets]
    return [lambda values, c=cut: values > c for cut in (seen[1:] + seen[:-1]) / 2]


def grow(values, unordered, labels, rng):
    """A tree, as a function from rows to classes."""
    features = values.shape[1]
    candidates = rng.permutation(features)[: int(np.sqrt(features))]
    splits = [(f, s) for f in candidates for s in all_splits(values[:, f], unordered[f])]
    if len(set(labels)) == 1 or not splits:
        counts = np.bincount(labels)
        answer = np.argmax(counts + rng.random(len(counts)) / 2)
        return lambda rows: np.full(len(rows), answer)
    feature, split = max(splits, key=lambda pair: purity(labels, pair[1](values[:, pair[0]])))
    right = split(values[:, feature])
    yes, no = (grow(values[side], unordered, labels[side], rng) for side in (right, ~right))
    return lambda rows: np.where(split(rows[:, feature]), yes(rows), no(rows))


def forest(values, unordered, labels, trees, rng):
    """Each tree's (trees, features) loss of out-of-bag accuracy, and (trees, rows) answers."""
    rows, features = values.shape
    losses, answers = np.zeros((trees, features)), np.zeros((trees, rows))
    for number in range(trees):
        bag = rng.integers(rows, size=rows)
        tree = grow(values[bag], unordered, labels[bag], rng)
        answers[number] = tree(values)
        out = np.setdiff1d(np.arange(rows), bag)
        for feature in range(features):
            permuted = values[out]
            permuted[:, feature] = rng.permutation(permuted[:, feature])
            after = np.mean(tree(permuted) == labels[out])
            losses[number, feature] = np.mean(answers[number, out] == labels[out]) - after
    return losses, answers
