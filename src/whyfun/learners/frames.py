"""Turn what users pass to an estimator (arrays, pandas or polars) into plain numbers."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from whyfun.arrays import Bools, Floats, Ints
from whyfun.errors import InputError

Codes = dict[Any, int]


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
        values = _numbers(_checked(estimator, X, reset=False), self.codes)
        return np.where(np.isnan(values), self.fills, values)


def read_features(estimator: Any, X: Any) -> tuple[Floats, Coding]:
    """Training rows as (rows, features) numbers without gaps, and the way they were coded.

    Sets the estimator's `n_features_in_` and `feature_names_in_`. In a data frame, text and
    categorical columns are unordered, except pandas's ordered categoricals. A gap becomes the
    median, or in an unordered column a choice of its own.
    """
    table = _checked(estimator, X, reset=True)
    if isinstance(table, np.ndarray):
        kinds: list[tuple[Codes | None, bool]] = [(None, False)] * table.shape[1]
    else:
        kinds = [_kind(column) for column in table]
    codes = [labels for labels, _ in kinds]
    unordered = np.array([names for _, names in kinds])
    values = _numbers(table, codes)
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
    y = _one_a_row("y", column_or_1d(y, warn=True), rows)
    check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    classes, labels = np.unique(y, return_inverse=True)
    return classes, labels


def read_groups(groups: Any, rows: int) -> Ints:
    """(rows,) Groups counted from 0. Without any, each row is a group of its own."""
    if groups is None:
        return np.arange(rows)
    return np.unique(_one_a_row("groups", np.asarray(groups), rows), return_inverse=True)[1]


def _one_a_row(name: str, values: Any, rows: int) -> Any:
    if values.shape != (rows,):
        raise InputError(f"{name} has shape {values.shape}, but X has {rows} rows. Give one a row.")
    if values.dtype.kind in "fO":
        for row, value in enumerate(values.tolist()):
            if _is_missing(value):
                raise InputError(
                    f"{name} is missing (NaN or None) in row {row}. Fill it in or drop the row."
                )
    return values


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


def _kind(column: Any) -> tuple[Codes | None, bool]:
    """A column's codes, if it holds labels, and whether they are unordered."""
    dtype = column.dtype
    if getattr(dtype, "ordered", False):
        return {label: code for code, label in enumerate(dtype.categories)}, False
    if hasattr(column, "iloc"):
        measured = dtype.kind in "biufmM"
    else:
        measured = dtype.is_numeric() or dtype.is_temporal() or dtype.to_python() is bool
    if measured:
        return None, False
    try:
        labels = [label for label in set(column.to_list()) if not _is_missing(label)]
    except TypeError as error:
        raise InputError(
            f"Column {column.name!r} should hold numbers or labels ({error}). Leave it out."
        ) from error
    if str(dtype) != "category" and not any(isinstance(label, str) for label in labels):
        return None, False
    return {label: code for code, label in enumerate(sorted(labels, key=repr))}, True


def _numbers(table: Any, codes: list[Codes | None]) -> Floats:
    """(rows, features) with NaN in the gaps."""
    if isinstance(table, np.ndarray):
        if any(labels is not None for labels in codes):
            raise InputError("X had categorical columns in training. Pass a data frame here too.")
        return table
    values = np.empty((len(table), len(table[0])))
    for place, (column, labels) in enumerate(zip(table, codes, strict=True)):
        if labels is None:
            values[place] = _measurements(column)
        else:
            values[place] = [labels.get(label, np.nan) for label in column.to_list()]
    infinite = np.isinf(values).any(axis=1)
    if infinite.any():
        name = table[infinite.argmax()].name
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
