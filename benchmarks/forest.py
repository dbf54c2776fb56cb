"""The random forest beside pyfru (speed and accuracy) and R's randomForest (agreement).

All tables are simulated. Times are CPU seconds on one thread, through the public classes. Large
tables get fewer trees to keep the run short, which counts reading the table more heavily against
whyfun, and leaves about 0.01 of seed noise in their accuracies.
"""

import shutil
import subprocess
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import best_time, duration, print_table, wants_full
from whyfun import RandomForest, RecursiveElimination

TEST_ROWS = 4000
CHOICES = ["axe", "bow", "staff", "sword"]


def simulate(rows, features, columns="mixed", noise=1.0, classes=2, seed=0):
    """A frame and its classes, which follow a slope, a sweet spot and an interaction.

    "mixed" columns are in turn continuous, continuous, of four choices and of five levels.
    """
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, features))
    frame = pl.DataFrame(values, orient="row")
    if columns != "continuous":
        bins = np.digitize(values, [-0.7, 0, 0.7])
        for place, name in enumerate(frame.columns):
            if columns == "categorical" or place % 4 == 2:
                choices = np.array(CHOICES)[[2, 0, 3, 1]][bins[:, place]]
                frame = frame.with_columns(pl.Series(name, choices, dtype=pl.Enum(CHOICES)))
                values[:, place] = bins[:, place] - 1.5
            elif place % 4 == 3:
                values[:, place] = values[:, place].round().clip(-2, 2)
                frame = frame.with_columns(pl.Series(name, values[:, place]))
    liking = values[:, 0] - np.abs(values[:, 2]) + (values[:, 1] > 0) * values[:, 3]
    liking += rng.normal(0, noise, rows)
    cuts = np.quantile(liking, np.arange(1, classes) / classes)
    names = np.array([f"level {number}" for number in range(classes)])
    return frame, pl.Series("answer", names[np.digitize(liking, cuts)], dtype=pl.Enum(names))


def fit_ours(frame, answers, trees, seed=0):
    return RandomForest(trees, random_state=seed, n_jobs=1).fit(frame, answers)


def fit_pyfru(frame, answers, trees, seed=0, keep=True):
    import pyfru

    forest = pyfru.RandomForestClassifier(
        trees=trees,
        tries=int(np.sqrt(frame.width)),
        calculate_importance=True,
        save_forest=keep,
        oob=keep,
        threads=1,
        seed=seed,
    )
    forest.fit(frame, answers)
    return forest


def eliminate_with_pyfru(frame, answers, trees):
    while frame.width > 1:
        importances = fit_pyfru(frame, answers, trees, keep=False).importance()
        frame = frame.drop(frame.columns[np.argmin(importances)])


def versus(ours, theirs):
    """Our time, pyfru's and their ratio."""
    own = best_time(ours, 3)
    if not find_spec("pyfru"):
        return duration(own), "–", "–"
    peer = best_time(theirs, 3 if own < 0.02 else 1)
    return duration(own), duration(peer), f"{peer / own:.1f}×"


def eliminations(full):
    for rows in (40, 100, 300) if full else (40, 100):
        for columns in ("continuous", "mixed"):
            frame, answers = simulate(rows, 16, columns)
            selector = RecursiveElimination(RandomForest(1000), random_state=0, n_jobs=1)
            theirs = partial(eliminate_with_pyfru, frame, answers, 1000)
            yield f"{rows} × 16", columns, *versus(partial(selector.fit, frame, answers), theirs)


# Rows, features, columns, noise, classes, trees.
FITS = [
    (100, 5, "mixed", 1, 2, 1000),
    (100, 16, "continuous", 0, 2, 1000),
    (100, 16, "mixed", 1, 4, 1000),
    (100, 300, "mixed", 1, 2, 1000),
    (300, 16, "mixed", 1, 2, 1000),
    (300, 30, "categorical", 1, 2, 500),
    (1000, 30, "mixed", 1, 2, 200),
    (5000, 30, "continuous", 0, 2, 50),
    (50_000, 5, "categorical", 0, 2, 100),
    (50_000, 30, "mixed", 1, 2, 16),
]
MORE_FITS = [
    (100, 5, "categorical", 0, 2, 1000),
    (100, 300, "categorical", 1, 2, 1000),
    (500, 300, "categorical", 1, 2, 200),
    (1000, 5, "categorical", 1, 2, 500),
    (5000, 16, "mixed", 1, 8, 50),
    (5000, 300, "categorical", 1, 2, 100),
    (50_000, 5, "continuous", 0, 2, 30),
    (50_000, 30, "categorical", 1, 2, 16),
    (50_000, 300, "continuous", 1, 2, 16),
]


def fits(full):
    for seed, case in enumerate(sorted(FITS + MORE_FITS * full)):
        rows, features, columns, noise, classes, trees = case
        frame, answers = simulate(rows + TEST_ROWS, features, columns, noise, classes, seed)
        training = frame[:rows], answers[:rows], trees, seed
        new, truth = frame[rows:], answers[rows:]
        fitted = {}

        def keep(fit, training=training, fitted=fitted):
            fitted[fit] = fit(*training)

        times = versus(partial(keep, fit_ours), partial(keep, fit_pyfru))
        accuracies = [np.mean(f.predict(new) == truth.to_numpy()) for f in fitted.values()]
        yield (
            f"{rows:,} × {features}",
            f"{columns}, {'noisy' if noise else 'clean'}, {classes} classes",
            trees,
            *times,
            " / ".join(f"{accuracy:.3f}" for accuracy in accuracies),
        )


def run_r(frame, answers, seeds, trees):
    """(seeds, 1 + features) R's out-of-bag accuracy and importances."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        frame.with_columns(answers).write_csv(table)
        command = ["Rscript", Path(__file__).with_suffix(".R"), table, str(seeds), str(trees)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return np.loadtxt(output.splitlines())


def agreement(full):
    seeds = 30 if full else 10
    for rows, classes in [(38, 2), (150, 2), (150, 3), (700, 2)][: 4 if full else 3]:
        frame, answers = simulate(rows, 16, classes=classes)
        theirs = run_r(frame, answers, seeds, 1000)
        forests = [fit_ours(frame, answers, 1000, seed) for seed in range(seeds)]
        ours = np.array([[f.oob_score_, *f.feature_importances_] for f in forests])
        gaps = np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0, ddof=1)
        yield (
            f"{rows} × 16, {classes} classes",
            *(f"{runs[:, 0].mean():.3f} ± {runs[:, 0].std(ddof=1):.3f}" for runs in (ours, theirs)),
            f"{np.corrcoef(ours.mean(axis=0)[1:], theirs.mean(axis=0)[1:])[0, 1]:.4f}",
            f"{gaps[1:].mean():.2f} / {gaps[1:].max():.2f}",
            f"{ours[:, 1:].std(axis=0).mean() / theirs[:, 1:].std(axis=0).mean():.2f}",
        )


def has_r():
    loading = ["Rscript", "-e", "library(randomForest)"]
    return shutil.which("Rscript") and not subprocess.run(loading, capture_output=True).returncode


def main():
    full = wants_full(__doc__)
    for classes in (2, 3):  # Compile both growers before any timing.
        fit_ours(*simulate(20, 5, classes=classes), trees=1)
    if not find_spec("pyfru"):
        print("pyfru is not installed (it needs Python 3.12), so whyfun runs alone.")
    speed = ["whyfun", "pyfru", "Faster by"]
    header = ["Table", "Columns", *speed]
    print_table("An elimination pass, 1,000 trees a forest", header, eliminations(full))
    header = ["Table", "Kind", "Trees", *speed, "Accuracy on new rows, whyfun / pyfru"]
    print_table("A forest with importances", header, fits(full))
    if not has_r():
        print("\nR's randomForest is not installed, so agreement with it is not measured.")
        return
    header = [
        "Table",
        "Out-of-bag accuracy ± seed noise",
        "R's",
        "Correlation of importances",
        "Their gap in units of R's seed noise, mean / largest",
        "Their seed noise ÷ R's",
    ]
    print_table("Agreement with R's randomForest, 1,000 trees", header, agreement(full))


if __name__ == "__main__":
    main()
