"""Tables for people to open in a spreadsheet."""

import codecs
from io import BytesIO
from os import PathLike
from pathlib import Path

import polars as pl

from whyfun.errors import InputError
from whyfun.files import replacing

# An apostrophe keeps a spreadsheet from running a cell. Text that already has one there gets
# another, so that reading can always take one off.
_FORMULA = r"'*\s*[=+\-@]"
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


def write_table(frame: pl.DataFrame, path: str | PathLike[str]) -> None:
    """Write CSV, or by the path's suffix TSV, JSON Lines or Parquet, whole or not at all.

    >>> write_table(pl.DataFrame({"comment": ["=1+1"]}), "sessions.csv")  # doctest: +SKIP
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods"):
        raise InputError(
            f"Cannot write {path}: whyfun writes .csv, .tsv, .jsonl and .parquet. "
            "Choose .csv, which every spreadsheet opens."
        )
    with replacing(path) as scratch:
        if suffix == ".parquet":
            frame.write_parquet(scratch)
        elif suffix in (".jsonl", ".ndjson"):
            frame.write_ndjson(scratch)
        elif suffix == ".json":
            frame.write_json(scratch)
        else:
            scratch.write_bytes(csv_bytes(frame, "\t" if suffix == ".tsv" else ","))


def csv_bytes(frame: pl.DataFrame, separator: str = ",") -> bytes:
    """UTF-8 CSV in which no header or text can act as a formula."""
    safe = pl.DataFrame(
        (
            _guard(column.cast(pl.String))
            if column.dtype in (pl.String, pl.Categorical, pl.Enum)
            else column
        ).alias(name)
        for name, column in zip(
            _guard(pl.Series(frame.columns, dtype=pl.String)), frame, strict=True
        )
    )
    buffer = BytesIO()
    safe.write_csv(buffer, separator=separator)
    content = buffer.getvalue()
    # Excel reads accents rightly only after a byte-order mark, which plain ASCII can do without.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def unguard(text: pl.Series) -> pl.Series:
    """Take off the apostrophe that `csv_bytes` put on."""
    guarded = text.str.starts_with("'").any()
    return text.str.replace(f"^'({_FORMULA})", "$1") if guarded else text


def _guard(text: pl.Series) -> pl.Series:
    guarded = text.str.replace(f"^({_FORMULA})", "'$1")
    return text.zip_with(text.str.contains(_NEGATIVE_NUMBER), guarded)
