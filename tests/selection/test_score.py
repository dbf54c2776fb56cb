import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from tests.selection.studies import noise, ratings
from whyfun.selection.metrics import mcc
from whyfun.selection.score import Trial, honest_scores, pooled_score, repeats_variants
from whyfun.work import Work


def confusion(*counts):
    """Truth and prediction with these TP, FP, FN and TN."""
    return np.repeat([True, False, True, False], counts), np.repeat(
        [True, True, False, False], counts
    )


@pytest.mark.parametrize(
    ("counts", "expected"),
    [((4, 3, 1, 3), 0.311), ((1, 0, 2, 8), 0.516), ((2, 3, 5, 1), -0.449), ((0, 0, 4, 7), 0)],
)
def test_mcc_gives_the_thesiss_values(counts, expected):
    assert mcc(*confusion(*counts)) == pytest.approx(expected, abs=5e-4)


def test_the_score_is_the_mean_over_problems():
    truth, predicted = np.random.default_rng(0).random((2, 3, 80)) < 0.4
    score = pooled_score("mcc", truth, predicted, [np.arange(80)])
    assert score.value == pytest.approx(np.mean(list(map(matthews_corrcoef, truth, predicted))))
    assert score.low < score.value < score.high and score.baseline == 0


def test_accuracy_is_set_against_the_commoner_answer():
    truth, predicted = confusion(60, 10, 10, 20)
    score = pooled_score("accuracy", truth[None], predicted[None], [np.arange(100)])
    assert (score.value, score.baseline) == pytest.approx((0.8, 0.7))
    assert 0.65 < score.low < 0.75 and 0.84 < score.high < 0.9


def test_a_perfect_or_a_constant_prediction_still_leaves_doubt():
    truth, rows = np.arange(20)[None] < 10, [np.arange(20)]
    perfect = pooled_score("mcc", truth, truth, rows)
    assert perfect.low < 0.95 and perfect.high == 1
    constant = pooled_score("mcc", truth, np.ones_like(truth), rows)
    assert constant.low < -0.3 and constant.value == 0 and constant.high > 0.3


def test_copies_of_a_players_row_do_not_narrow_the_interval():
    truth, predicted = (side[None] for side in confusion(12, 8, 8, 12))
    once = pooled_score("mcc", truth, predicted, [np.arange(40)])
    copied = pooled_score("mcc", truth.repeat(5, 1), predicted.repeat(5, 1), [np.arange(200) // 5])
    assert copied.low == pytest.approx(once.low, abs=0.01)


@pytest.mark.parametrize("new_variants", [False, True])
def test_every_row_is_tested_once_on_players_and_variants_that_training_lacks(new_variants):
    dataset, tested = noise(np.random.default_rng(0), 30, 4, variants=12), []

    def predict(train, labels, test, seed):
        assert not set(train.groups) & set(test.groups)
        assert bool(set(train.values[:, 0, 0]) & set(test.values[:, 0, 0])) != new_variants
        tested.append(len(test))
        return test.outcomes["fun"] == 1

    trial = Trial(dataset, dataset.outcomes["fun"][None] == 1, predict, "mcc", 5, new_variants)
    (score,) = honest_scores([trial], 0, Work(jobs=1))
    assert sum(tested) == len(dataset) and score.value == pytest.approx(1)


def test_only_hand_picked_and_replayed_settings_are_variants():
    rng = np.random.default_rng(0)
    assert repeats_variants(noise(rng, variants=8))
    fun = {"fun": rng.random(40)}
    assert not repeats_variants(ratings(fun, {"speed": np.arange(40) % 8}, randomized=True))
    assert not repeats_variants(ratings(fun, {"speed": np.arange(40)}, randomized=False))


def test_three_players_get_no_score():
    dataset = noise(np.random.default_rng(0), 3, 10)
    trial = Trial(dataset, dataset.outcomes["fun"][None] == 1, None, "mcc")
    assert honest_scores([trial], 0, Work(jobs=1)) == [None]


def regress(train, labels, test, seed):
    inputs = train.values[:, 0]
    weights = (labels - labels.mean()) @ ((inputs - inputs.mean(axis=0)) / inputs.var(axis=0))
    return (test.values[:, 0] - inputs.mean(axis=0)) @ weights > 0


@pytest.mark.parametrize("metric", ["mcc", "accuracy"])
@pytest.mark.parametrize("world", [{}, {"players": 20, "sessions": 6, "habit": 0.7}])
def test_on_noise_the_interval_lies_above_chance_about_once_in_twenty(metric, world):
    datasets = [noise(np.random.default_rng(seed), **world) for seed in range(400)]
    trials = [Trial(one, one.outcomes["fun"][None] == 1, regress, metric) for one in datasets]
    scores = honest_scores(trials, 0, Work(jobs=1))
    assert abs(np.mean([score.value - score.baseline for score in scores])) < 0.05
    assert 0.015 < np.mean([score.low > score.baseline for score in scores]) < 0.085
