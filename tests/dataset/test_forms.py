"""One table gives one dataset, however it was saved."""

import csv
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.tables import saving
from whyfun import Study
from whyfun.dataset import load_dataset
from whyfun.tables import text, write_table

WORDS = [
    *("None", "NA", "Très bien", "3 or more", "=1+1", "-", "@home", "</script>", "a, b", "x; y"),
    *('say "hi"', "it's", "<b>bold</b>", "null", "Total", "007", "楽しい"),
]
ANSWERS = {"A": 1.0, "B": 0.0, "both": 2.0, "neither": 3.0}


def random_variable(rng, rows):
    """A variable's keys, its cells and their codes."""
    kind = rng.integers(6)
    if kind < 2:
        cells = (rng.normal(size=rows) * 10.0 ** rng.integers(-2, 5)).round(4 + kind * 9)
        return {}, cells.tolist(), cells
    if kind == 2:
        cells = rng.integers(-5, 3000, rows)
        return {"range": [-5, 3000], "integer": True}, cells.tolist(), cells.astype(float)
    options = [rng.choice(WORDS, 4, replace=False).tolist(), [0.25, 1.0, 1.125], [False, True]]
    codes = rng.integers(len(options[kind - 3]), size=rows)
    return {"levels": options[kind - 3]}, [options[kind - 3][c] for c in codes], codes.astype(float)


def random_playtest(seed):
    rng = np.random.default_rng(seed)
    rows, games = int(rng.integers(3, 60)), 1 + seed % 2
    players = np.arange(rows) // rng.integers(1, 4)
    columns = {"player": [f"{player:03}" for player in players], "row": list(range(rows))}
    parameters, values = {}, []
    for name in rng.choice(["speed", "=size", "Größe", "a, b", "how hard?"], 3, replace=False):
        parameters[str(name)], cells, codes = random_variable(rng, rows * games)
        for gap in rng.integers(rows * games, size=rows // 10):
            cells[gap], codes[gap] = None, np.nan
        for game, suffix in enumerate([""] if games == 1 else ["_a", "_b"]):
            columns[name + suffix] = cells[game::games]
        values.append(codes.reshape(rows, games))
    fun, columns["fun"], answers = random_variable(rng, rows)
    if games == 2:
        fun, columns["fun"] = {"compare": "4afc"}, rng.choice(list(ANSWERS), rows).tolist()
        answers = [ANSWERS[answer] for answer in columns["fun"]]
    study = Study(player="player", parameters=parameters, outcomes={"fun": fun})
    table = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    return study, table, (np.stack(values, axis=2), answers, players)


def untidy(rows):
    loud = [[f" {c.upper()} " if isinstance(c, str) else c for c in row] for row in rows]
    return [["Playtest, March"], [], *loud[:2], [], *loud[2:], [None] * len(rows[0])]


def written(path, rows):
    write_table(saving.polars_frame(rows), path)
    return path


def halves(path, rows):
    second = [row[::-1] for row in (rows[0], *rows[2:])]
    return [saving.save_csv(path, rows[:2]), saving.save_xlsx(path.with_name("b"), {"s": second})]


FORMS = {
    "plain.csv": saving.save_csv,
    "quoted.csv": lambda p, r: saving.save_csv(p, r, quoting=csv.QUOTE_ALL, encoding="utf-8-sig"),
    "european.csv": lambda p, r: saving.save_csv(p, untidy(r), ";", ","),
    "sheets-in-german.csv": lambda p, r: saving.save_csv(p, r, ",", ","),
    "unicode.txt": lambda p, r: saving.save_csv(p, untidy(r), "\t", encoding="utf-16"),
    "mac.csv": lambda p, r: saving.save_csv(p, r, lineterminator="\r"),
    "book.xlsx": lambda p, r: saving.save_xlsx(p, {"Read me": [["Hello"]], "Data": untidy(r)}),
    "book.ods": saving.save_ods,
    "log.jsonl": saving.save_jsonl,
    **{f"ours.{suffix}": written for suffix in ("csv", "tsv", "jsonl", "json", "parquet")},
    "halves.csv": halves,
    "polars": lambda _, rows: saving.polars_frame(rows),
    "pandas": lambda _, rows: saving.pandas_frame(rows),
}


def check(data, study, expected):
    dataset = load_dataset(data, study)
    for found, wanted in zip(
        (dataset.values, dataset.outcomes["fun"], dataset.players), expected, strict=True
    ):
        assert_array_equal(found, wanted)


@pytest.mark.parametrize("form", FORMS)
def test_random_studies_read_back_from_every_form(tmp_path, form):
    for seed in range(20):
        study, rows, expected = random_playtest(seed)
        check(FORMS[form](tmp_path / form, rows), study, expected)


@pytest.mark.parametrize("form", [form for form in FORMS if form.endswith(("csv", "txt", "jsonl"))])
def test_large_files_take_another_path_to_the_same_dataset(tmp_path, monkeypatch, form):
    for seed in range(20, 30):
        monkeypatch.setattr(text, "BULK_BYTES", 900 + seed)
        study, rows, expected = random_playtest(seed)
        check(FORMS[form](tmp_path / form, rows), study, expected)


@pytest.mark.parametrize(
    "name", ["european-excel.csv", "google-forms.csv", "qualtrics.csv", "unicode-text.txt"]
)
def test_each_shared_file_gives_the_clean_one(shared, name):
    study = shared / "files" / "study.toml"
    clean = load_dataset(shared / "files" / "clean.csv", study)
    other = load_dataset(shared / "files" / name, study)
    assert_array_equal(clean.values[:2, 0], [[0.74, 0, 1], [0.98, 0, 0]])
    assert_array_equal(other.values, clean.values)
    assert_array_equal(other.outcomes["fun"], clean.outcomes["fun"])
    assert_array_equal(other.players, np.arange(24))
    assert other.notes == clean.notes == ()


def test_reading_needs_no_heavy_library():
    heavy = "{'scipy', 'sklearn', 'numba', 'pandas', 'pyarrow'}"
    code = f"import sys, whyfun.drafting; sys.exit(bool({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
