"""Tables whose columns have types already: data frames, Parquet and JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whyfun.arrays import Ints
from whyfun.errors import InputError
from whyfun.tables.limits import MAX_ROWS, check_shape
from whyfun.tables.numbers import cell_text
from whyfun.tables.table import Hints, Names, Table, without_blank_rows
from whyfun.tables.text import TextFile

Named = tuple[Names, pl.Series]

_KEYED_LINES = 1_000


def read_polars(name: str, frame: pl.DataFrame, hints: Hints, first_row: int = 0) -> Table:
    check_shape(name, *frame.shape)
    columns = [named for column in frame for named in _flat(column, ())]
    return _table(name, columns, np.arange(first_row, first_row + len(frame)), hints)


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
    return _table(name, columns, np.arange(len(frame)), hints)


def read_parquet(path: Path, hints: Hints) -> Table:
    try:
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        check_shape(path.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return read_polars(path.name, scan.collect(), hints, first_row=1)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path.name} is not a whole Parquet file. Export it again.") from error


def read_json(file: TextFile, hints: Hints) -> Table:
    """An object a line, or one array of objects. A nested key is also known by its last part."""
    name, array = file.path.name, file.start.lstrip().startswith("[")
    for source in file.utf8() if file.large and not array else ():
        # Looking through every line for keys triples the time, and the first lines mostly do.
        for lines in (_KEYED_LINES, None) if hints.columns else (None,):
            with suppress(pl.exceptions.PolarsError):
                with source.open("rb") if isinstance(source, Path) else BytesIO(source) as content:
                    frame = pl.read_ndjson(content, infer_schema_length=lines, n_rows=MAX_ROWS + 1)
                table = read_polars(name, frame, hints, first_row=1)
                if lines is None or None not in map(table.find, hints.columns):
                    return table
    if array:
        records = dict(enumerate(_parse(name, file.text, 1), start=1))
    else:
        numbered = enumerate(re.split(r"\r\n?|\n", file.text), start=1)
        records = {row: _parse(name, line, row) for row, line in numbered if line.strip()}
    cells: dict[tuple[str, ...], list[str | None]] = {}
    for place, (row, record) in enumerate(records.items()):
        if not isinstance(record, dict):
            raise InputError(f'{name}, row {row}: expected an object, such as {{"fun": 4}}.')
        for keys, value in _leaves(record, ()):
            if keys not in cells:
                check_shape(name, len(records), len(cells) + 1)
                cells[keys] = [None] * len(records)
            cells[keys][place] = cell_text(value)
    columns = [(_nested(keys), pl.Series(texts, dtype=pl.String)) for keys, texts in cells.items()]
    return _table(name, columns, np.array(list(records), dtype=np.int64), hints)


def _parse(name: str, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(
            f"{name}, line {line}: not valid JSON ({getattr(error, 'msg', 'too large')}). "
            "Expected one object a line, or one array of objects; mend or remove the line."
        ) from error


def _leaves(record: dict[str, Any], above: Names) -> Iterator[tuple[Names, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, key))
        elif value is not None or not above:
            yield (*above, key), value


def _nested(keys: Names) -> Names:
    return tuple(dict.fromkeys((".".join(keys).strip(), keys[-1].strip())))


def _flat(column: pl.Series, above: Names) -> Iterator[Named]:
    """A column as numbers or text, and each field of a nested one."""
    keys, dtype = (*above, column.name), column.dtype
    if dtype == pl.Struct:
        for field in column.struct.unnest():
            yield from _flat(field, keys)
    elif dtype == pl.Float32:
        # By way of its shortest spelling, or 0.7 would fall just outside a range that starts there.
        yield _nested(keys), column.cast(pl.String).cast(pl.Float64)
    elif dtype == pl.Duration:
        yield _nested(keys), column.dt.total_microseconds() / 1e6
    elif dtype.is_numeric():
        yield _nested(keys), column
    elif dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        yield _nested(keys), pl.Series(map(cell_text, column.to_list()), dtype=pl.String)
    else:
        yield _nested(keys), column.cast(pl.String)


def _table(name: str, columns: list[Named], rows: Ints, hints: Hints) -> Table:
    if not columns:
        raise InputError(f"{name} is empty. Export it again.")
    headers, cells = zip(*columns, strict=True)
    return without_blank_rows(Table(name, headers, cells, rows, hints.decimal or "."))
