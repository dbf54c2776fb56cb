"""Text files in whichever encoding a spreadsheet chose."""

import codecs
from pathlib import Path

import chardet

from whyfun.errors import InputError

BULK_BYTES = 500_000
"""Polars reads larger files. Smaller ones go through readers that forgive and explain more."""

# What spreadsheets write. A few accents among digits cannot tell rarer encodings from these.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949"),
)


def read_utf8(path: Path, encoding: str | None) -> bytes:
    """A text file's content as UTF-8, without a byte-order mark."""
    content = path.read_bytes()
    if content.isascii() and b"\0" not in content[:100] and not encoding:
        return content
    encoding = encoding or chardet.detect(
        content, max_bytes=len(content), include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]  # fmt: skip
    if encoding is None:
        raise InputError(
            f"{path.name} is not a table that whyfun reads. "
            "Save it as CSV, xlsx, ods, JSON Lines or Parquet."
        )
    try:
        return content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {encoding} text throughout. Save it as CSV UTF-8, "
            "or name its `encoding` in the study file."
        ) from error
