"""Which rows take part: those that `where` keeps, from attentive testers, that were played."""

from collections.abc import Sequence

import numpy as np

from whyfun.arrays import Bools, count_distinct
from whyfun.dataset.answers import Answers
from whyfun.dataset.coding import read_column, settle
from whyfun.dataset.columns import Column, Joined
from whyfun.dataset.identities import read_players
from whyfun.errors import InputError
from whyfun.study import Study, Value
from whyfun.study.spelling import fold, listing, quoted
from whyfun.tables.numbers import look_up
from whyfun.tables.wording import counted


def bookkeeping(joined: Joined, name: str) -> Column | None:
    """One of whyfun's own columns. Only in a table from the store may it go by its bare name."""

    def find(own: str) -> Column | None:
        return joined.main.column((f"whyfun_{own}", own), joined.links[0].rows)

    # The ids of sessions are secrets, which are dropped before a table is published.
    stored = find("study_version") and find("status") and (find("session") or find("batch"))
    return find(name) if stored else joined.main.column((f"whyfun_{name}",), joined.links[0].rows)


def player_header(joined: Joined, study: Study) -> str | None:
    stored = None if study.player else bookkeeping(joined, "player")
    return stored.header if stored else study.player


def has_status(joined: Joined, *statuses: str) -> Bools | None:
    column = bookkeeping(joined, "status")
    return look_up(column.text(), lambda cell: fold(cell) in statuses) == 1 if column else None


def select_rows(joined: Joined, study: Study, notes: list[str]) -> Joined:
    """The rows that `where` keeps. Of those still being played, only a duration has any use."""
    failed, testers = _inattentive(joined, study)
    reason = f"{counted(testers, 'tester')} failed an attention check"
    joined = _without(joined, failed, "left out", reason, notes)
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
    _note_previews(joined, notes)
    unplayed = has_status(joined, "unplayed")
    reason = "no game confirmed that it played their settings"
    joined = _without(joined, unplayed, "set aside", reason, notes)
    playing = has_status(joined, "playing")
    if playing is None or not playing.any():
        return joined
    if playing.all():
        raise InputError("Every session is still being played. Try again once some have ended.")
    count = counted(int(playing.sum()), "session")
    timed = [quoted(o.title) for o in study.outcomes.values() if o.source == "duration"]
    if timed and not study.pairs:
        notes.append(
            f"{joined.cite(playing)}: {count} still playing, of which only the time so far is "
            f"used, as a lower bound on {' and '.join(timed)}."
        )
        return joined
    notes.append(f"{joined.cite(playing)}: {count} set aside as still playing.")
    return joined.take(np.flatnonzero(~playing))


def _without(joined: Joined, rows: Bools | None, fate: str, why: str, notes: list[str]) -> Joined:
    if rows is None or not rows.any():
        return joined
    if rows.all():
        raise InputError(f"{joined.main.name}: every row is {fate}, since {why}.")
    notes.append(f"{joined.cite(rows)}: {counted(int(rows.sum()), 'row')} {fate}, since {why}.")
    return joined.take(np.flatnonzero(~rows))


def _inattentive(joined: Joined, study: Study) -> tuple[Bools | None, int]:
    """The rows of everyone who answered a check wrongly, and how many people that is."""
    if not study.checks:
        return None, 0
    wrong = np.zeros(len(joined), dtype=bool)
    for name, check in study.checks.items():
        assert check.expect is not None
        column = joined.require(check.headers, f"the check {quoted(name)}")[0]
        codes = settle([read_column(column, check)], [])
        wrong |= ~np.isnan(codes) & (codes != check.encode(check.expect))
    players = read_players(joined, study, player_header(joined, study), [])
    return np.isin(players, players[wrong]), count_distinct(players[wrong])


def _note_previews(joined: Joined, notes: list[str]) -> None:
    """Qualtrics exports its owner's trial runs among the answers."""
    column = joined.find(("Response Type",))
    if column and (previews := _equal(column, ("Survey Preview", "Survey Test", "Spam"))).any():
        notes.append(
            f"{joined.cite(previews)}: the survey tool marks these as previews, tests or spam; "
            f'kept. To leave them out, add where = {{ {quoted(column.header)} = "IP Address" }}.'
        )


def _equal(column: Column, values: Sequence[Value]) -> Bools:
    answers = Answers(dict.fromkeys(values, 1.0))
    # In quotes a value is text, or build "1.1" would keep build 1.10.
    answers.numbers = Answers({v: 1.0 for v in values if not isinstance(v, str)}).numbers
    codes = column.convert(lambda table, place: answers.read(table.text(place), table.decimal))
    return np.asarray((codes == 1) | (np.isnan(codes) & ("" in values)))
