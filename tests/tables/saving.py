"""Rows saved in every form that whyfun reads."""

import csv
import json
import zipfile
from xml.sax.saxutils import escape, quoteattr

import pandas as pd
import polars as pl

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
_OFFICE = "urn:oasis:names:tc:opendocument:xmlns"


def save_csv(path, rows, separator=",", decimal=".", encoding="utf-8", **dialect):
    def text(cell):
        return repr(cell).replace(".", decimal) if isinstance(cell, float) else cell

    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator, **dialect)
        writer.writerows([list(map(text, row)) for row in rows])
    return path


def save_xlsx(path, sheets, hidden=(), before="", after=""):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
        kind = ' t="b"' if isinstance(value, bool) else ""
        return "<c/>" if value is None else f"<c{kind}><v>{value + 0!r}</v></c>"

    def relations(*targets):
        links = "".join(
            f'<Relationship Id="r{n}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
            for n, (kind, target) in enumerate(targets)
        )
        return f'<Relationships xmlns="{_PACKAGE}">{links}</Relationships>'

    with zipfile.ZipFile(path, "w") as book:
        listed = "".join(
            f'<sheet name={quoteattr(name)} sheetId="{n + 1}" r:id="r{n}" '
            f'state="{"hidden" if name in hidden else "visible"}"/>'
            for n, name in enumerate(sheets)
        )
        book.writestr("_rels/.rels", relations(("officeDocument", "xl/workbook.xml")))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
            f"<sheets>{listed}</sheets></workbook>",
        )
        parts = [("worksheet", f"worksheets/sheet{n}.xml") for n in range(len(sheets))]
        book.writestr("xl/_rels/workbook.xml.rels", relations(*parts))
        for (_, part), rows in zip(parts, sheets.values(), strict=True):
            body = "".join(
                f'<row r="{n}">{"".join(map(cell, row))}</row>' for n, row in enumerate(rows, 1)
            )
            sheet = f"{before}<sheetData>{body}</sheetData>{after}"
            book.writestr(f"xl/{part}", f'<worksheet xmlns="{_MAIN}">{sheet}</worksheet>')
    return path


def save_ods(path, rows):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        kind, key = ("string", "string-value") if isinstance(value, str) else ("float", "value")
        if isinstance(value, bool):
            kind, key, value = "boolean", "boolean-value", str(value).lower()
        return (
            f'<table:table-cell office:value-type="{kind}" office:{key}={quoteattr(str(value))}/>'
        )

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{_OFFICE}:office:1.0" '
            f'xmlns:table="{_OFFICE}:table:1.0"><office:body><office:spreadsheet>'
            f'<table:table table:name="Sheet1">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def save_jsonl(path, rows):
    lines = (json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def polars_frame(rows):
    return pl.DataFrame(rows[1:], schema=rows[0], orient="row", infer_schema_length=None)


def pandas_frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])
