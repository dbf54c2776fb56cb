"""Which rows take part: `where`, sessions still in play, and rows that are copies."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whyfun.arrays import Bools, Floats, Ints
from whyfun.dataset.answers import Answers
from whyfun.dataset.columns import Column, Joined
from whyfun.dataset.identities import first_rows, spelled_alike
from whyfun.dataset.rows import Dataset
from whyfun.dataset.wanted import all_headers
from whyfun.errors import InputError
from whyfun.study import Study, Value
from whyfun.study.spelling import fold, listing, quoted, squeeze
from whyfun.tables.numbers import look_up
from whyfun.tables.wording import counted

_SIEVE_WIDTH = 12
_SIEVE_SAMPLE = 200
_WITNESS_ROWS = 2_000


def bookkeeping(joined: Joined, name: str) -> Column | None:
    """One of the store's own columns, if the table came from the store."""

    def find(own: str) -> Column | None:
        return joined.main.column((f"whyfun_{own}", own), joined.links[0].rows)

    return find(name) if all(map(find, ("study_version", "session", "status"))) else None


def has_status(joined: Joined, *statuses: str) -> Bools | None:
    column = bookkeeping(joined, "status")
    return look_up(column.text(), lambda cell: fold(cell) in statuses) == 1 if column else None


def select_rows(joined: Joined, study: Study, notes: list[str]) -> Joined:
    """The rows that `where` keeps, and that are not still being played."""
    for name, wanted in study.where.items():
        values = wanted if isinstance(wanted, tuple) else (wanted,)
        column = joined.require(study.headers(name), "`where`")[0]
        kept = _equal(column, values)
        if not kept.any():
            seen = column.text().drop_nulls().unique(maintain_order=True)
            raise InputError(
                f"`where` keeps no row of {joined.main.name}: it asks for {listing(values)} in "
                f"the column {quoted(column.header)}, which holds {listing(seen)}."
            )
        if not kept.all():
            notes.append(
                f"`where` left out {counted(int(np.sum(~kept)), 'row')} whose {quoted(name)} is "
                f"not {' or '.join(map(quoted, values))}, and kept {int(kept.sum()):,}."
            )
            joined = joined.take(np.flatnonzero(kept))
    playing = has_status(joined, "playing")
    if playing is None or not playing.any():
        return joined
    if playing.all():
        raise InputError("Every session is still being played. Try again once some have ended.")
    count = counted(int(playing.sum()), "session")
    notes.append(f"{joined.cite(playing)}: {count} set aside as still playing.")
    return joined.take(np.flatnonzero(~playing))


def _equal(column: Column, values: Sequence[Value]) -> Bools:
    answers = Answers(dict.fromkeys(values, 1.0))
    # In quotes a value is text, or build "1.1" would keep build 1.10.
    answers.numbers = Answers({v: 1.0 for v in values if not isinstance(v, str)}).numbers
    codes = column.convert(lambda table, place: answers.read(table.text(place), table.decimal))
    return np.asarray((codes == 1) | (np.isnan(codes) & ("" in values)))


def copies(joined: Joined, dataset: Dataset, notes: list[str]) -> Bools:
    """Note the rows that repeat an earlier one in every column; return those to leave out.

    Two players can give one answer to one setting, so a repeat is a copy only where ids, times
    or measurements tell the table's other rows apart.
    """
    study, none = dataset.study, np.zeros(len(dataset), dtype=bool)
    if study.player and dataset.players.max() + 1 == len(dataset):
        return none
    codes = [*dataset.values.reshape(len(dataset), -1).T, *dataset.outcomes.values()]
    rows = _suspects(dataset.players * bool(study.player), codes)
    if not len(rows):
        return none
    variables = {squeeze(name) for v in study.variables for name in all_headers(study, v)}
    others = [header for header in joined.main.headers if squeeze(header) not in variables]

    def first_alike(rows: Ints, numbers: Sequence[Floats]) -> Ints:
        own = Joined(joined.links[:1]).take(rows)
        texts = [
            spelled_alike(column.text()) for header in others for column in own.find_all((header,))
        ]
        parts = [*texts, *(pl.Series(column[rows]) for column in numbers)]
        frame = pl.DataFrame(
            {str(n): part for n, part in enumerate(parts or [np.zeros(len(rows))])}
        )
        return rows[first_rows(frame.hash_rows())]

    repeated = none.copy()
    repeated[rows] = first_alike(rows, codes) != rows
    count = int(repeated.sum())
    if not count:
        return none
    measured = [
        dataset.values[:, 0, place]
        for place, feature in enumerate(dataset.features)
        if feature.kind == "number" and not feature.integer
        if feature.role == "telemetry" or (feature.role == "parameter" and study.randomized)
    ]
    distinct = np.flatnonzero(~repeated)[:_WITNESS_ROWS]
    told_apart = np.mean(first_alike(distinct, measured) == distinct) >= 0.9
    copied = told_apart and len(distinct) >= 5 and 3 * count <= 2 * len(dataset)
    fate = "left out as copies" if copied else "kept, as they may be alike by chance"
    notes.append(
        f"{joined.cite(repeated)}: {counted(count, 'duplicate row')}, the same as an earlier one "
        f"in every column; {fate}."
    )
    return repeated if copied else none


def _suspects(players: Ints, codes: list[Floats]) -> Ints:
    """The rows that agree with another in the few columns that vary most: seldom any."""
    prints = players.astype(np.float64)
    counts = np.array([len(np.unique(column[:_SIEVE_SAMPLE])) for column in codes])
    # Two columns of measurements tell nearly any rows apart; answers take more.
    width = 2 if np.sum(counts > 0.9 * _SIEVE_SAMPLE) > 1 else _SIEVE_WIDTH
    for place in np.argsort(-counts)[:width]:
        part = np.fmax(codes[place], -1e9)
        prints += np.multiply(part, np.sin(place + 1), out=part)
    hashes = pl.Series(prints).hash()
    if hashes.n_unique() == len(hashes):
        return np.arange(0)
    return np.flatnonzero(hashes.is_duplicated().to_numpy())
