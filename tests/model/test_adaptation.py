"""A small run of the closed loop in benchmarks/adaptation.py."""

import numpy as np

from benchmarks.adaptation import ALIKE, CROSSED, run_trial


def test_adapting_to_a_crossed_taste_wins_most_of_what_perfect_knowledge_would():
    trials = [run_trial(CROSSED["Taste for spread"], seed, newcomers=100) for seed in range(3)]
    assert np.mean([trial.share_of_gain[-1] for trial in trials]) >= 0.75


def test_adapting_costs_nothing_where_tastes_do_not_differ():
    players = ALIKE["All like the middle speed and most spread"]
    trials = [run_trial(players, seed, newcomers=100) for seed in range(3)]
    assert np.mean([trial.share_lost[-1] for trial in trials]) <= 0.02
