"""Where a playtest's sessions are kept: SQLite or PostgreSQL, through the same code."""

from whyfun.store.database import Store, StoreError
from whyfun.store.table import read_table

__all__ = ["Store", "StoreError", "read_table"]
