"""Turn what users pass to an estimator (arrays, pandas or polars) into plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from whyfun.arrays import Bools, Floats, Ints
from whyfun.errors import InputError

Codes = dict[Any, int]

SHORT = 1000
"""Python lists the labels of a column this short sooner than its own library does."""


@dataclass(frozen=True, eq=False)
class Coding:
    """How each column of the training table became numbers, so that new rows can follow."""

    codes: list[Codes | None]
    """The number given to each label of a column; None for a column of numbers."""
    unordered: Bools
    """(features,) Whether each column's codes are mere names."""
    fills: Floats
    """(features,) What stands for a missing value, or for a label that training never saw."""

    def apply(self, estimator: Any, X: Any) -> Floats:
        """(rows, features) New rows as numbers without gaps, if their columns match."""
        values = _checked(estimator, X, reset=False)
        if not isinstance(values, np.ndarray):
            columns = zip(values, self.codes, strict=True)
            values = _stacked(values, [_recoded(column, codes) for column, codes in columns])
        elif any(codes is not None for codes in self.codes):
            raise InputError("X had categorical columns in training. Pass a data frame here too.")
        return np.where(np.isnan(values), self.fills, values)


def read_features(estimator: Any, X: Any) -> tuple[Floats, Coding]:
    """Training rows as (rows, features) numbers without gaps, and the way they were coded.

    Sets the estimator's `n_features_in_` and `feature_names_in_`. In a data frame, text and
    categorical columns are unordered, except pandas's ordered categoricals. A gap becomes the
    median, or in an unordered column a choice of its own.
    """
    values = _checked(estimator, X, reset=True)
    if isinstance(values, np.ndarray):
        codes: list[Codes | None] = [None] * values.shape[1]
        unordered = np.zeros(len(codes), dtype=bool)
    else:
        cells, learned, kinds = zip(*map(_learn, values), strict=True)
        values, codes, unordered = _stacked(values, cells), list(learned), np.array(kinds)
    missing = np.isnan(values)
    known = len(values) - missing.sum(axis=0)
    ascending, places = np.sort(values, axis=0), np.arange(len(codes))
    fills = np.nan_to_num(
        ascending[(known - 1) // 2, places] / 2 + ascending[known // 2, places] / 2
    )
    for place in np.flatnonzero(unordered):
        counts = np.bincount(values[~missing[:, place], place].astype(np.int64))
        fills[place] = len(counts) if known[place] < len(values) else counts.argmax()
    return np.where(missing, fills, values), Coding(codes, unordered, fills)


def read_classes(y: Any, rows: int) -> tuple[Any, Ints]:
    """The sorted distinct classes, and (rows,) the place of each row's class among them."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    classes, labels = _distinct("y", column_or_1d(y, warn=True), rows)
    check_array(classes, ensure_2d=False, dtype=None, input_name="y")
    # Twice over, or scikit-learn warns that nearly every row has a class of its own.
    check_classification_targets(classes.repeat(2))
    return classes, labels


def read_groups(groups: Any, rows: int) -> Ints:
    """(rows,) Groups counted from 0. Without any, each row is a group of its own."""
    return np.arange(rows) if groups is None else _distinct("groups", np.asarray(groups), rows)[1]


def _distinct(name: str, values: Any, rows: int) -> tuple[Any, Ints]:
    """`np.unique` and its inverse, for one value a row with no gaps."""
    if values.shape != (rows,):
        raise InputError(f"{name} has shape {values.shape}, but X has {rows} rows. Give one a row.")
    labels, places = _list_labels(values)
    for place, label in enumerate(labels):
        if _is_missing(label):
            raise InputError(
                f"{name} is missing (NaN or None) in row {np.argmax(places == place)}. "
                "Fill it in or drop the row."
            )
    ascending, ranks = np.unique(np.array(labels, dtype=values.dtype), return_inverse=True)
    return ascending, ranks[places]


def _is_missing(value: Any) -> bool:
    # NaN differs from itself, and pandas's NA answers every comparison with NA.
    same = value == value
    return value is None or not (same is True or same is np.True_)


def _checked(estimator: Any, X: Any, reset: bool) -> Any:
    """A float array, or the list of a data frame's columns."""
    if not (hasattr(X, "iloc") or hasattr(X, "get_columns")) or len(X.shape) != 2:
        return validate_data(
            estimator, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
        )
    if 0 in X.shape:
        raise InputError(f"X has shape {X.shape}. Give at least one row and one column.")
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return [column for _, column in X.items()] if hasattr(X, "iloc") else X.get_columns()


def _learn(column: Any) -> tuple[Any, Codes | None, bool]:
    """A column as numbers, its codes if it holds labels, and whether those are unordered."""
    dtype = column.dtype
    if getattr(dtype, "ordered", False):
        codes = {label: code for code, label in enumerate(dtype.categories)}
        return _recoded(column, codes), codes, False
    if hasattr(column, "iloc"):
        measured = dtype.kind in "biufmM"
    else:
        measured = dtype.is_numeric() or dtype.is_temporal() or dtype.to_python() is bool
    if not measured:
        labels, places = _factorize(column)
        if any(isinstance(label, str) for label in labels) or str(dtype) == "category":
            known = sorted((label for label in labels if not _is_missing(label)), key=repr)
            codes = {label: code for code, label in enumerate(known)}
            return _look_up(labels, codes)[places], codes, True
    return _measurements(column), None, False


def _recoded(column: Any, codes: Codes | None) -> Any:
    if codes is None:
        return _measurements(column)
    labels, places = _factorize(column)
    return _look_up(labels, codes)[places]


def _look_up(labels: list[Any], codes: Codes) -> Floats:
    """Each label's code, and last a NaN for the place -1."""
    return np.array([*(codes.get(label, np.nan) for label in labels), np.nan])


def _factorize(column: Any) -> tuple[list[Any], Ints]:
    """A column's distinct labels, and each row's place among them, which for a gap may be -1."""
    try:
        if len(column) > SHORT and hasattr(column, "iloc"):
            places, labels = column.array.factorize()
            return labels.tolist(), places
        if len(column) > SHORT and column.dtype.to_python() is str:
            return _factorize_text(column)
        return _list_labels(column)
    except TypeError as error:
        raise InputError(
            f"Column {column.name!r} should hold numbers or labels ({error}). Leave it out."
        ) from error


def _factorize_text(column: Any) -> tuple[list[Any], Ints]:
    """For polars, whose categorical types number their labels already, though with holes."""
    import polars as pl  # Loaded already, as it made the column.

    if column.dtype == pl.String:
        column = column.cast(pl.Enum(column.unique().drop_nulls()))
    numbers = np.nan_to_num(column.to_physical().to_numpy(), nan=-1).astype(np.int64) + 1
    examples = np.full(numbers.max() + 1, -1)
    examples[numbers] = np.arange(len(numbers))
    used = examples >= 0
    return column[examples[used]].to_list(), (used.cumsum() - 1)[numbers]


def _list_labels(column: Any) -> tuple[list[Any], Ints]:
    cells = column.tolist() if isinstance(column, np.ndarray) else column.to_list()
    places = {label: place for place, label in enumerate(dict.fromkeys(cells))}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))


def _stacked(columns: list[Any], cells: Sequence[Any]) -> Floats:
    """(rows, features) with NaN in the gaps."""
    values = np.array(cells, dtype=np.float64)
    infinite = np.isinf(values).any(axis=1)
    if infinite.any():
        name = columns[infinite.argmax()].name
        raise InputError(f"Column {name!r} holds infinity. Use a finite number, or NaN for a gap.")
    return values.T


def _measurements(column: Any) -> Any:
    zoned = getattr(column.dtype, "tz", None)
    cells = (column.dt.tz_convert(None) if zoned else column).to_numpy()
    if cells.dtype.kind in "mM":
        return _seconds(cells)
    if cells.dtype.kind != "O":
        return cells
    try:
        return [np.nan if _is_missing(cell) else _number(cell) for cell in cells]
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Column {column.name!r} should hold numbers ({error}). Convert it or leave it out."
        ) from error


def _number(cell: Any) -> float:
    return _seconds(np.datetime64(cell)) if isinstance(cell, date) else float(cell)


def _seconds(times: Any) -> Any:
    return (times - np.zeros((), times.dtype)) / np.timedelta64(1, "s")
