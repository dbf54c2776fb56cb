"""Tables as people save them, and as we hand them back."""

from whyfun.tables.writing import csv_bytes, write_table

__all__ = ["csv_bytes", "write_table"]
