"""How many testers and rounds there are so far, counted as the report counts them."""

import threading
import time

from whyfun.dataset import load_dataset
from whyfun.errors import InputError
from whyfun.store import Store
from whyfun.store.columns import bookkeeping
from whyfun.store.table import tabulate
from whyfun.study import Study

REST = 20
"""Between two counts, as a multiple of how long the first took, once that is over `QUICK`."""
QUICK = 0.25


class Headcount:
    """It reads the whole table, so in a large store it lags rather than slow the players."""

    def __init__(self, store: Store, study: Study, *, confirming: bool) -> None:
        self._store, self._confirming = store, confirming
        # Telemetry would need every event to be read, and does not change the count.
        telemetry = {} if study.parameters or study.traits else study.telemetry
        self._study = study.model_copy(update={"pairs": None, "telemetry": telemetry})
        self._counts, self._commits, self._due = (0, 0), -1, 0.0
        self._lock = threading.Lock()

    def __call__(self) -> tuple[int, int]:
        """The players who have answered, and their rounds: in a confirmation, its own."""
        with self._lock:
            commits, began = self._store.settings().commits, time.monotonic()
            if commits != self._commits and began >= self._due:
                self._counts, self._commits = self._count(), commits
                seconds = time.monotonic() - began
                self._due = began + (REST * seconds if seconds > QUICK else 0)
            return self._counts

    def _count(self) -> tuple[int, int]:
        study = self._study
        table = tabulate(self._store, study, lambda _: None)
        if self._confirming:
            arm, batch = (
                bookkeeping(study, n) for n in ("arm_a" if study.pairwise else "arm", "batch")
            )
            if arm not in table.columns:
                return 0, 0
            table = table.drop_nulls(arm)
            table = table.filter(table[batch] == table[batch].max())
        try:
            return load_dataset(table, study).progress
        except InputError:
            return 0, 0
