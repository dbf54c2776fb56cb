"""Who played, and whose rows must stay together."""

import numpy as np
import polars as pl

from whyfun.arrays import Ints
from whyfun.dataset.columns import Joined
from whyfun.study import Study
from whyfun.study.spelling import quoted
from whyfun.tables.numbers import BLANK_MARKS
from whyfun.tables.wording import counted

# "NA" may be somebody's initials.
_NO_ID = ["", *sorted(BLANK_MARKS - {"na"})]


def spelled_alike(ids: pl.Series) -> pl.Series:
    """Ids without letter case and padding, null where blank. They stay text: 007 is not 7."""
    text = ids.str.to_lowercase()
    if text.str.contains(r"[^!-\-/-~]").any():
        text = text.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()
        # Pandas writes whole numbers as 7.0 once a column has a gap.
        text = text.str.replace(r"^(\d+)\.0$", "$1")
    blank = text.is_in(_NO_ID)
    return text.set(blank, None) if blank.any() else text


def first_rows(keys: pl.Series) -> Ints:
    """For each row, the first row with the same key."""
    rows = keys.to_frame("key").with_row_index()
    first = rows.select(pl.col("index").first().over("key")).to_series()
    return first.to_numpy().astype(np.int64)


def numbered(keys: pl.Series) -> tuple[Ints, Ints]:
    """Each row's key counted from 0 in order of appearance, and each key's first row."""
    first = first_rows(keys)
    starts = np.flatnonzero(first == np.arange(len(first)))
    numbers = np.empty(len(first), dtype=np.int64)
    numbers[starts] = np.arange(len(starts))
    return numbers[first], starts


def number_ids(ids: pl.Series) -> Ints:
    """Ids counted from 0 in order of appearance; -1 where a row has none."""
    # Hashes group several times faster than text, and only distinct ids need cleaning.
    numbers, starts = numbered(ids.hash())
    names = spelled_alike(ids.gather(starts))
    if not names.has_nulls() and np.diff(np.sort(names.hash().to_numpy())).all():
        return numbers
    merged = np.full(len(names), -1)
    merged[names.is_not_null().to_numpy()] = numbered(names.drop_nulls())[0]
    return merged[numbers]


def read_players(joined: Joined, study: Study, header: str | None, notes: list[str]) -> Ints:
    """Each row's player. A row without an id is a player of its own."""
    if header is None:
        return np.arange(len(joined))
    players = number_ids(joined.require(study.headers(header), "the `player`")[0].text())
    unknown = players < 0
    if unknown.any():
        notes.append(
            f"{joined.cite(unknown)}: no id in the column {quoted(header)}, "
            "so each such row counts as another player."
        )
    return _with_own_numbers(players)


def read_groups(joined: Joined, study: Study, players: Ints, notes: list[str]) -> Ints:
    """Each row's group. Groups that share a player are one; a player with no group is alone."""
    if study.group is None:
        return players
    groups = number_ids(joined.require(study.headers(study.group), "the `group`")[0].text())
    home = np.full(players.max() + 1, -1)
    np.maximum.at(home, players, groups)
    if (alone := home[players] < 0).any():
        notes.append(
            f"{joined.cite(alone)}: nothing in the column {quoted(study.group)}, "
            "so each such player counts as another group."
        )
    away = (groups >= 0) & (groups != home[players])
    if away.any():
        roots = _merge(groups.max() + 1, groups[away], home[players[away]])
        home = np.where(home < 0, -1, roots[home])
        notes.append(
            f"{counted(len(np.unique(players[away])), 'player')} played in more than one "
            f"{quoted(study.group)}, so those groups count as one; "
            f"that leaves {counted(len(np.unique(roots)), 'group')} of {len(roots):,}."
        )
    return numbered(pl.Series(_with_own_numbers(home)))[0][players]


def _with_own_numbers(numbers: Ints) -> Ints:
    """Give each -1 a number of its own, and count again in order of appearance."""
    if numbers.min() >= 0:
        return numbers
    return numbered(pl.Series(np.where(numbers < 0, -1 - np.arange(len(numbers)), numbers)))[0]


def _merge(count: int, first: Ints, second: Ints) -> Ints:
    """For each of `count` groups, the lowest that these links connect it with."""
    roots = np.arange(count)
    while (apart := roots[first] != roots[second]).any():
        one, other = roots[first[apart]], roots[second[apart]]
        np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return roots
