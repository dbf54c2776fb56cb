"""Whatever a user hands over, as tables."""

from collections import Counter
from dataclasses import replace
from os import PathLike
from os.path import realpath
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from whyfun.errors import InputError
from whyfun.study.spelling import suggestion
from whyfun.tables.delimited import read_delimited
from whyfun.tables.frames import read_json, read_pandas, read_parquet, read_polars
from whyfun.tables.limits import MAX_FILE_BYTES, check_limit
from whyfun.tables.table import Hints, Table
from whyfun.tables.text import TextFile
from whyfun.tables.workbooks import read_workbook

Data: TypeAlias = Any
"""A path, a pandas or Polars frame, or a list of them. Pandas is optional, so has no type here."""

_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def read_tables(data: Data, hints: Hints) -> list[Table]:
    """Every table in the data: one for each file or frame, and for each sheet of a workbook."""
    given = data if isinstance(data, list | tuple) else [data]
    # A file that is named twice, as by two patterns, is still one file.
    sources = list(
        {realpath(s) if isinstance(s, str | PathLike) else id(s): s for s in given}.values()
    )
    if not sources:
        raise InputError("No data was given. Name a table of sessions.")
    paths = [Path(source) for source in sources if isinstance(source, str | PathLike)]
    uses = Counter(path.name for path in set(paths))
    tables: list[Table] = []
    for number, source in enumerate(sources, start=1):
        name = f"Data frame {number}" if len(sources) > 1 else "The table"
        if isinstance(source, str | PathLike):
            path = Path(source)
            full = str(path) if uses[path.name] > 1 else path.name
            found = _read_file(path, hints)
            tables += [replace(t, name=t.name.replace(path.name, full, 1)) for t in found]
        elif isinstance(source, pl.DataFrame | pl.LazyFrame):
            tables.append(read_polars(name, source.lazy().collect(), hints))
        elif hasattr(source, "iloc") and hasattr(source, "columns"):
            tables.append(read_pandas(name, source, hints))
        else:
            raise InputError(
                "Data is a file's path, a pandas or Polars data frame, or a list of them, "
                f"not a {type(source).__name__}."
            )
    return tables


def _read_file(path: Path, hints: Hints) -> list[Table]:
    """A file is told by its content, since exports are often misnamed."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the files in it.")
        check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes")
        with path.open("rb") as file:
            signature = file.read(4)
        if signature in (_ZIP, _OLD_EXCEL):
            return read_workbook(path, hints)
        if signature == _PARQUET and path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            return [read_parquet(path, hints)]
        text = TextFile(path, hints.encoding)
        braced = "".join(text.start[:200].split()).startswith(('{"', "[{"))
        is_json = braced or path.suffix.lower() in (".json", ".jsonl", ".ndjson")
        return [(read_json if is_json else read_delimited)(text, hints)]
    except OSError as error:
        neighbours = path.parent.glob("*") if isinstance(error, FileNotFoundError) else ()
        hint = suggestion(path.name, (other.name for other in neighbours))
        raise InputError(f"Cannot read {path}: {error.strerror or error}.{hint}") from error
