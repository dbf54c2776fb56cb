"""Tables as people save them, and as we hand them back."""

from whyfun.tables.reading import Data, read_tables
from whyfun.tables.table import Hints, Table
from whyfun.tables.writing import csv_bytes, write_table

__all__ = ["Data", "Hints", "Table", "csv_bytes", "read_tables", "write_table"]
