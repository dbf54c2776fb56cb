import subprocess
import sys

import numpy as np
import pytest

from tests.learners import naive_forest
from whyfun.learners.forest import eliminate, fit, forests, lockstep, nested_votes, prepare
from whyfun.learners.forest.nodes import NO_THRESHOLD, NODE


@pytest.fixture(params=["lockstep", "single"])
def grower(request, monkeypatch):
    """Small tables of two classes can be grown either way, and both must be right."""
    if request.param == "single":
        monkeypatch.setattr(lockstep, "suits", lambda sample: False)


def ordered(values):
    return prepare(values, np.zeros(values.shape[1], dtype=bool))


def planted(rows, features, seed=0):
    """The last feature decides the class, and the one before it helps."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, features))
    return values, (2 * values[:, -1] + values[:, -2] + rng.normal(0, 0.5, rows) > 0).astype(int)


def splits_of(forest, columns):
    """Each split in a forest grown on all rows, as (rows, feature, threshold, which go right)."""
    for nodes, roots in forest.stands:
        for root in roots[:-1]:
            pending = [(0, np.arange(columns.codes.shape[1]))]
            while pending:
                offset, rows = pending.pop()
                feature, threshold, subset, *children = nodes[root + offset :][:NODE].tolist()
                codes = columns.codes[feature, rows]
                right = (codes > threshold) | (subset >> codes.clip(max=31) & 1 == 1)
                if (threshold, subset) != (NO_THRESHOLD, 0):
                    yield rows, feature, threshold, right
                    sides = zip(children, (rows[~right], rows[right]), strict=True)
                    pending += [side for side in sides if side[0] >= 0]


def assert_splits_are_best(values, unordered, labels, trees):
    # One group puts every row in every bag.
    columns = prepare(values, unordered)
    forest = fit(columns, labels, np.zeros_like(labels), trees=trees, seed=0)
    splits = list(splits_of(forest, columns))
    assert len(splits) >= trees
    for rows, feature, threshold, right in splits:
        column = values[rows, feature]
        rivals = naive_forest.all_splits(column, unordered[feature])
        best = max(naive_forest.purity(labels[rows], split(column)) for split in rivals)
        assert naive_forest.purity(labels[rows], right) == pytest.approx(best, rel=1e-5)
        if threshold != NO_THRESHOLD:
            midpoint = (column[right].min() + column[~right].max()) / 2
            assert np.array_equal(columns.codes[feature] > threshold, values[:, feature] > midpoint)


@pytest.mark.parametrize("rows", [7, 33, 64])
def test_each_split_is_the_best_for_its_feature(grower, rows):
    rng = np.random.default_rng(rows)
    levels = np.array([1000, 1000, 25, 17, 2, 3, 5, 8])
    values = rng.integers(levels, size=(rows, 8)).astype(float)
    assert_splits_are_best(values, np.arange(8) > 4, np.arange(rows) % 2, trees=20)


def test_each_split_is_the_best_for_many_classes():
    rng = np.random.default_rng(0)
    values = rng.integers([1000, 10, 4, 5], size=(60, 4)).astype(float)
    assert_splits_are_best(values, np.arange(4) > 1, rng.integers(4, size=60), trees=8)


def test_the_largest_bit_sets_are_split_exactly():
    values, labels = planted(lockstep.MOST_ROWS, 2)
    assert_splits_are_best(values, np.zeros(2, dtype=bool), labels, trees=2)


def test_a_clean_threshold_is_found_exactly_among_many_rows():
    values = np.random.default_rng(0).lognormal(0, 5, size=(20_000, 1))
    labels, columns = (values[:, 0] > 7).astype(int), ordered(values)
    forest = fit(columns, labels, np.zeros_like(labels), trees=1, seed=0)
    [(_, _, _, right)] = splits_of(forest, columns)
    assert np.array_equal(right, labels)


@pytest.mark.parametrize("choices", [4, 17, 32])
def test_one_split_parts_any_subset_of_choices(grower, choices):
    values = np.arange(3 * choices)[:, None] % choices
    labels, columns = values[:, 0] % 2, prepare(values, np.array([True]))
    forest = fit(columns, labels, np.zeros_like(labels), trees=20, seed=0)
    assert len(list(splits_of(forest, columns))) == 20
    assert np.array_equal(forest.votes(values)[:, 1], labels)


def test_no_choice_is_lost_among_very_many():
    values = np.arange(2000)[:, None] % 100
    labels = np.random.default_rng(0).integers(2, size=100)[values[:, 0]]
    forest = fit(prepare(values, np.array([True])), labels, np.arange(2000), trees=30, seed=0)
    assert forest.accuracy == 1


@pytest.fixture(scope="module", params=[2, 3])
def naive(request):
    rng = np.random.default_rng(1)
    values = np.column_stack(
        [rng.permutation(36), rng.permutation(36), rng.integers([3, 3], size=(36, 2))]
    )
    liking = values[:, 0] / 12 + 2 * (values[:, 3] == 1) + rng.normal(0, 0.7, 36)
    labels = liking.argsort().argsort() * request.param // 36
    unordered = np.arange(4) == 3
    return values, unordered, labels, *naive_forest.forest(values, unordered, labels, 400, rng)


def test_importances_and_votes_agree_with_a_naive_forest(grower, naive):
    values, unordered, labels, losses, answers = naive
    forest = fit(prepare(values, unordered), labels, np.arange(36), trees=10_000, seed=0)
    errors = losses.std(axis=0) / np.sqrt(len(losses))
    assert losses.mean(axis=0)[[0, 3]].min() > 0.04
    assert np.all(np.abs(forest.importances - losses.mean(axis=0)) < 3.5 * errors)
    assert forest.votes(values)[:, 1] == pytest.approx((answers == 1).mean(axis=0), abs=0.08)


@pytest.mark.parametrize(("rows", "features"), [(40, 16), (100, 40)])
def test_the_two_growers_agree_with_groups(monkeypatch, rows, features):
    values, labels = planted(rows, features)
    values[:, -2] = np.digitize(values[:, -2], [-1, -0.5, 0, 0.5, 1])
    columns = prepare(values, np.arange(features) == features - 2)
    groups = np.random.default_rng(0).integers(rows // 2, size=rows)
    abreast = fit(columns, labels, groups, trees=20_000, seed=0)
    monkeypatch.setattr(lockstep, "suits", lambda sample: False)
    alone = fit(columns, labels, groups, trees=20_000, seed=0)
    assert abreast.importances.max() > 0.05
    assert abreast.importances == pytest.approx(alone.importances, abs=0.004)
    assert abreast.accuracy == pytest.approx(alone.accuracy, abs=0.03)
    assert abreast.votes(values) == pytest.approx(alone.votes(values), abs=0.02)


def test_a_constant_of_each_player_does_not_predict_new_players(grower):
    rng, players = np.random.default_rng(0), np.arange(60) // 5
    together, apart = [], []
    for seed in range(60):
        columns = ordered(np.column_stack([rng.random(12)[players], rng.random((60, 3))]))
        labels = rng.permutation(12)[players] % 2
        together.append(fit(columns, labels, players, trees=100, seed=seed).importances[0])
        apart.append(fit(columns, labels, np.arange(60), trees=100, seed=seed).importances[0])
    assert abs(np.mean(together)) < 0.03
    assert np.mean(apart) > 0.15


def test_a_trait_counts_as_much_as_an_equal_effect_within_players(grower):
    players, session = np.divmod(np.arange(120), 6)
    importances = [
        fit(ordered(cause[:, None]), cause, players, trees=4000, seed=0).importances[0]
        for cause in (players % 2, session % 2)
    ]
    assert importances[0] > 0.35
    assert importances[0] == pytest.approx(importances[1], abs=0.04)


@pytest.mark.parametrize("bootstrap", [False, True])
def test_on_noise_continuous_and_few_level_features_rank_alike(grower, bootstrap):
    rng, rows, places = np.random.default_rng(0), np.arange(38), []
    for seed in range(300):
        values = rng.integers([10**6] * 4 + [2] * 4 + [3] * 4, size=(38, 12))
        train = rng.integers(38, size=38) if bootstrap else rows
        columns = prepare(values, np.arange(12) >= 10)
        places.append(eliminate(columns, rows % 2, rows, train, trees=100, seed=seed).argsort())
    assert np.reshape(places, (-1, 3, 4)).mean(axis=(0, 2)) == pytest.approx([5.5] * 3, abs=0.3)


def test_averaging_ranks_over_bootstraps_favours_neither_kind():
    rng, rows, places = np.random.default_rng(0), np.arange(38), []
    for _ in range(100):
        table = ordered(rng.integers([10**6] * 4 + [2] * 4, size=(38, 8))), rows % 2, rows
        trains = enumerate(rng.integers(38, size=(20, 38)))
        passes = [eliminate(*table, train, trees=100, seed=s).argsort() for s, train in trains]
        places.append(np.mean(passes, axis=0).argsort().argsort())
    assert np.mean(np.array(places)[:, :4] < 4) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("task", [forests.TASK, 1])
def test_ties_in_importance_fall_at_random(monkeypatch, task):
    monkeypatch.setattr(forests, "TASK", task)
    columns, rows = ordered(np.zeros((20, 4))), np.arange(20)
    firsts = [eliminate(columns, rows % 2, rows, rows, trees=2, seed=s)[0] for s in range(400)]
    assert np.bincount(firsts) == pytest.approx([100] * 4, abs=30)


def test_identical_features_share_the_credit(grower):
    values, labels = planted(40, 2)
    columns = ordered(np.repeat(values[:, 1:], 4, axis=1))
    importances = fit(columns, labels, np.arange(40), trees=20_000, seed=0).importances
    assert importances == pytest.approx([importances.mean()] * 4, rel=0.08)


@pytest.mark.parametrize(("rows", "sizes"), [(80, None), (80, [30, 12, 4, 2, 1]), (1500, [30, 4])])
def test_elimination_finds_planted_features(rows, sizes):
    values, labels = planted(rows, 30)
    table = ordered(values), labels, np.arange(rows), np.arange(rows)
    ranking = eliminate(*table, trees=150, seed=0, sizes=sizes)
    assert ranking[:2].tolist() == [29, 28]
    assert sorted(ranking) == list(range(30))
    assert np.array_equal(ranking, eliminate(*table, trees=150, seed=0, sizes=sizes, jobs=2))


def test_only_training_rows_labels_are_read(grower):
    values, labels = planted(900, 5)
    rows, columns = np.arange(900), ordered(values)
    train, test = rows[::9], rows[1::9]
    flipped = np.where(rows % 9 == 0, labels, 1 - labels)
    votes, again = (
        nested_votes(columns, answers, rows, train, test, [0, 4, 3], [1, 3], trees=200, seed=0)
        for answers in (labels, flipped)
    )
    assert np.array_equal(votes, again)
    assert votes.sum(axis=2) == pytest.approx(np.ones((2, 100)))
    noise, signal = (votes.argmax(axis=2) == labels[test]).mean(axis=1)
    assert noise < 0.65
    assert signal > 0.85


def test_copies_of_a_row_add_weight(grower):
    columns, labels, one_group = ordered(np.zeros((3, 1))), np.array([0, 0, 1]), np.zeros(3, int)
    shares = [
        nested_votes(columns, labels, one_group, train, [0], [0], [1], trees=1000, seed=0)[0, 0, 1]
        for train in ([0, 1, 2], [0, 1, 2, 2], [0, 1, 2, 2, 2])
    ]
    assert shares == pytest.approx([0, 0.5, 1], abs=0.05)


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("rows", [1, 2, 40])
def test_rows_of_one_class_give_that_class(grower, rows, label):
    values, labels = planted(rows, 3)[0], np.full(rows, label)
    forest = fit(ordered(values), labels, np.arange(rows), trees=40, seed=0)
    assert np.all(forest.votes(values)[:, label] == 1)
    assert not forest.importances.any()


@pytest.mark.parametrize(("ranking", "size"), [([0, 3], 1), ([0, 0], 2), ([0], 2), ([0], 0)])
def test_a_ranking_that_would_overrun_the_table_is_refused(ranking, size):
    values, labels = planted(10, 3)
    rows = np.arange(10)
    with pytest.raises(ValueError, match="ranking"):
        nested_votes(ordered(values), labels, rows, rows, rows, ranking, [size], trees=1, seed=0)


def test_another_process_loads_the_kernels_without_compiling():
    script = (
        "from whyfun import RandomForest\n"
        "from whyfun.learners.forest import lockstep, single, votes\n"
        "for y in [0, 1, 1], [0, 1, 2]: RandomForest(2).fit([[0], [1], [2]], y).predict([[0]])\n"
        "print([len(k.stats.cache_misses) for k in (lockstep._run, single._run, votes.run_poll)])"
    )
    exec(script, {})
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.strip() == "[0, 0, 0]", run.stderr


@pytest.mark.parametrize("end", [0, -1])
def test_a_few_odd_rows_at_either_end_of_a_large_node_are_cut_off_at_once(end):
    values = np.arange(5000.0)[:, None]
    odd = np.abs(values[:, 0] - values[end, 0]) < 4
    labels, columns = np.where(odd, 2, np.arange(5000) % 2), ordered(values)
    forest = fit(columns, labels, np.zeros_like(labels), trees=1, seed=0)
    right = next(splits_of(forest, columns))[3]
    assert np.array_equal(right == right[end], odd)
