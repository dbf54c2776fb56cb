"""Who played, and whose rows must stay together."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyfun.arrays import Ints, count_distinct
from whyfun.dataset.columns import Joined
from whyfun.study import Study
from whyfun.study.spelling import quoted
from whyfun.tables.numbers import BLANK_MARKS
from whyfun.tables.wording import counted

# "NA" may be somebody's initials.
_NO_ID = ["", *sorted(BLANK_MARKS - {"na"})]
_LIKELY_PLAYER = ("player", "player id", "participant", "tester", "user id")
_ROUNDED_ID = r"^(\d[.,]\d{1,5}E\+\d\d)$"
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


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
    return _first_by_hash(keys.hash().to_numpy())


def _first_by_hash(hashes: NDArray[np.uint64]) -> Ints:
    """A hash table in three array passes: thrice as quick as grouping in Polars, or sorting."""
    bits = len(hashes).bit_length() + 1
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    owners = np.empty(1 << bits, dtype=np.int32)
    owners[slots[::-1]] = np.arange(len(hashes), dtype=np.int32)[::-1]
    first = owners.take(slots).astype(np.int64)
    if len(crowded := np.flatnonzero(hashes.take(first) != hashes)):
        first[crowded] = crowded[_first_by_hash(hashes[crowded] * _SCATTER)]
    return first


def numbered(keys: pl.Series) -> tuple[Ints, Ints]:
    """Each row's key counted from 0 in order of appearance, and each key's first row."""
    first = first_rows(keys)
    starts = np.flatnonzero(first == np.arange(len(first)))
    numbers = np.empty(len(first), dtype=np.int64)
    numbers[starts] = np.arange(len(starts))
    return numbers[first], starts


def number_ids(ids: pl.Series) -> Ints:
    """Ids counted from 0 in order of appearance; -1 where a row has none."""
    numbers, starts = numbered(ids)
    names = spelled_alike(ids.gather(starts))
    if not names.has_nulls() and names.hash().n_unique() == len(names):
        return numbers
    merged = np.full(len(names), -1)
    merged[names.is_not_null().to_numpy()] = numbered(names.drop_nulls())[0]
    return merged[numbers]


def read_players(joined: Joined, study: Study, header: str | None, notes: list[str]) -> Ints:
    """Each row's player. A row without an id is a player of its own."""
    if header is None:
        likely = joined.find(_LIKELY_PLAYER)
        if likely and likely.text().drop_nulls().is_duplicated().any():
            notes.append(
                f"Each row counts as another player, though ids repeat in {quoted(likely.header)}. "
                "If it identifies people, name it as `player`, or the evidence is overstated."
            )
        return np.arange(len(joined))
    ids = joined.require(study.headers(header), "the `player`")[0].text()
    if len(rounded := ids.head(1000).str.extract(_ROUNDED_ID).drop_nulls()):
        notes.append(
            f"A spreadsheet has rounded ids in the column {quoted(header)}, such as "
            f"{quoted(rounded[0])}, so different people may count as one player. Use the file as "
            "it was exported, or import that column as text."
        )
    players = number_ids(ids)
    unknown = players < 0
    if unknown.any():
        notes.append(
            f"{joined.cite(unknown)}: no id in the column {quoted(header)}, "
            "so each such row counts as another player."
        )
    return _with_own_numbers(players)


def read_groups(
    joined: Joined, study: Study, players: Ints, notes: list[str]
) -> tuple[Ints, Ints | None]:
    """Each row's group. Groups that share a player are one; a player with no group is alone.

    Where any were merged, each row's group as the table names it comes second.
    """
    if study.group is None:
        return players, None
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
            f"{counted(count_distinct(players[away]), 'player')} played in more than one "
            f"{quoted(study.group)}, so those groups count as one; "
            f"that leaves {counted(len(np.unique(roots)), 'group')} of {len(roots):,}."
        )
    merged = numbered(pl.Series(_with_own_numbers(home)))[0][players]
    return merged, _with_own_numbers(groups) if away.any() else None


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
