"""Tables whose columns have types already: data frames, Parquet and SPSS."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whyfun.arrays import Ints
from whyfun.errors import InputError, missing_extra
from whyfun.tables.limits import MAX_ROWS, check_shape
from whyfun.tables.numbers import cell_text
from whyfun.tables.table import Hints, Names, Table, without_blank_rows

Named = tuple[Names, pl.Series]


def read_polars(name: str, frame: pl.DataFrame, hints: Hints, first_row: int = 0) -> Table:
    check_shape(name, *frame.shape)
    columns = [named for column in frame for named in _flat(column, ())]
    return table_of(name, columns, np.arange(first_row, first_row + len(frame)), hints)


def read_pandas(name: str, frame: Any, hints: Hints) -> Table:
    """Column by column through NumPy, since Polars's own conversion needs pyarrow."""
    check_shape(name, *frame.shape)
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    sources = [*frame.items(), *((n, frame.index.get_level_values(n)) for n in levels)]
    columns: list[Named] = []
    for header, source in sources:
        if source.dtype.kind in "iufb" and isinstance(source.dtype, np.dtype):
            cells = pl.Series(source.to_numpy(), nan_to_null=True)
        else:
            values = source.astype(object).to_numpy(na_value=None).tolist()
            cells = pl.Series(
                [v if type(v) is str else cell_text(v) for v in values], dtype=pl.String
            )
        columns += _flat(cells.alias(str(header)), ())
    return table_of(name, columns, np.arange(len(frame)), hints)


def read_parquet(path: Path, hints: Hints) -> Table:
    try:
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        check_shape(path.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return read_polars(path.name, scan.collect(), hints, first_row=1)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path.name} is not a whole Parquet file. Export it again.") from error


def read_spss(path: Path, hints: Hints) -> Table:
    """Missing codes are blank, a variable also goes by its label, and a labelled code is its label.

    A scale whose ends alone are labelled stays numbers.
    """
    try:
        import pyreadstat
    except ImportError as error:
        raise missing_extra(f"{path.name} is an SPSS file, which", "spss") from error
    try:
        values, about = pyreadstat.read_sav(str(path), output_format="dict", row_limit=MAX_ROWS + 1)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{path.name} is not a whole SPSS file. Save it again.") from error
    columns: list[Named] = []
    scales: dict[str, tuple[str, ...]] = {}
    for name, cells in values.items():
        labels = about.variable_value_labels.get(name, {})
        given = {cell for cell in cells if cell_text(cell)}
        shown = map(labels.get, cells) if given <= labels.keys() else cells
        texts = pl.Series([cell_text(cell) for cell in shown], dtype=pl.String)
        label = about.column_names_to_labels.get(name)
        columns.append(((name, label) if label else (name,), texts))
        if labels and given <= labels.keys():
            scales[name] = tuple(labels[code] for code in sorted(labels))
    count = len(columns[0][1]) if columns else 0
    check_shape(path.name, count, len(columns))
    return replace(table_of(path.name, columns, np.arange(count) + 1, hints), scales=scales)


def nested_names(keys: Names) -> Names:
    return tuple(dict.fromkeys((".".join(keys).strip(), keys[-1].strip())))


def _flat(column: pl.Series, above: Names) -> Iterator[Named]:
    """A column as numbers or text, and each field of a nested one."""
    keys, dtype = (*above, column.name), column.dtype
    if dtype == pl.Struct:
        for field in column.struct.unnest():
            yield from _flat(field, keys)
    elif dtype == pl.Float32:
        # By way of its shortest spelling, or 0.7 would fall just outside a range that starts there.
        yield nested_names(keys), column.cast(pl.String).cast(pl.Float64)
    elif dtype == pl.Duration:
        yield nested_names(keys), column.dt.total_microseconds() / 1e6
    elif dtype.is_numeric():
        yield nested_names(keys), column
    elif dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        yield nested_names(keys), pl.Series(map(cell_text, column.to_list()), dtype=pl.String)
    else:
        yield nested_names(keys), column.cast(pl.String)


def table_of(name: str, columns: list[Named], rows: Ints, hints: Hints) -> Table:
    if not columns:
        raise InputError(f"{name} is empty. Export it again.")
    headers, cells = zip(*columns, strict=True)
    return without_blank_rows(Table(name, headers, cells, rows, hints.decimal or "."))
