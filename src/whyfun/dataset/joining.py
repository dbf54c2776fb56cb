"""Stack the tables of one shape, and join the others to the one that holds the outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from whyfun.arrays import Ints
from whyfun.dataset.columns import Column, Joined, Link, Stack
from whyfun.dataset.identities import first_rows, spelled_alike
from whyfun.dataset.wanted import all_headers, key_headers
from whyfun.errors import InputError
from whyfun.study import Study
from whyfun.study.spelling import listing, squeeze
from whyfun.tables import Table
from whyfun.tables.table import Names
from whyfun.tables.wording import MOST_NAMED, counted, masked

Key = tuple[Names, ...]
"""The columns on which a table joins."""

# Tools number and date their own rows, so two tables share these headers by chance.
OWN_COLUMNS = {"", "id", "index", "row", "no", "#", "unnamed0", "date", "time", "timestamp"}
_NO_MATCH, _SEVERAL = -1, -2
_TRIAL_ROWS = 2_000


def join_tables(tables: Sequence[Table], study: Study, notes: list[str]) -> Joined:
    """One row for each row of the largest table with an outcome: joining never adds any."""
    stacks = _stack(tables, study)
    main = max(
        stacks,
        key=lambda s: (bool(study.outcomes.keys() & stacks[s]), bool(stacks[s]), len(s)),
    )
    if not study.outcomes.keys() & stacks[main]:
        outcome = next(iter(study.outcomes.values()))
        wanted = outcome.items[:1] if outcome.items else outcome.headers
        Joined(tuple(map(Link, stacks))).require(wanted, f"the outcome {outcome.name}")
    if not len(main):
        raise InputError(f"{main.name} has no rows of data. Export it again, with the answers.")
    joined = Joined((Link(main),))
    waiting = [stack for stack in stacks if stack is not main]
    while step := _next_join(joined, waiting, stacks, study):
        stack, key = step
        waiting.remove(stack)
        joined = _join(joined, stack, key, study, notes)
    used = dict.fromkeys(link.stack for link in joined.links)
    for stack in waiting:
        if needed := stacks[stack].difference(*(stacks[other] for other in used)):
            raise InputError(
                f"{stack.name} holds {listing(sorted(needed), 5)}, but no column joins it to "
                f"{main.name}. One has {listing(stack.headers, 20)}; the other has "
                f"{listing(main.headers, 20)}. Name the key in the study file, as "
                'join = ["level"], or where its headers differ, as join = [["User_ID", "Code"]].'
            )
        if stacks[stack] or not stack.tables[0].one_of_several_sheets:
            notes.append(f"{stack.name} was not used: it adds nothing that the study names.")
    for stack in used:
        notes.extend(note for table in stack.tables for note in table.notes)
        if len(stack.tables) > 1:
            sizes = [f"{t.name} ({counted(len(t), 'row')})" for t in stack.tables[:MOST_NAMED]]
            notes.append(f"Stacked {len(stack.tables)} tables: {', '.join(sizes)}.")
    return joined


def _stack(tables: Sequence[Table], study: Study) -> dict[Stack, set[str]]:
    """Stacks, each with the names of the variables that it holds."""
    headers = {variable.name: all_headers(study, variable) for variable in study.variables}
    piles: list[tuple[list[Table], set[str]]] = []
    for table in tables:
        own = {name for name, names in headers.items() if table.find(names) is not None}
        for pile, held in piles:
            if _same_shape(table, own, pile[0], held, study):
                pile.append(table)
                held |= own
                break
        else:
            piles.append(([table], own))
    return {Stack(tuple(pile)): held for pile, held in piles}


def _same_shape(table: Table, own: set[str], other: Table, held: set[str], study: Study) -> bool:
    headers, others = (set(map(squeeze, t.named)) for t in (table, other))
    if table.one_of_several_sheets or not own:
        # A sheet of averages has the study's columns too, but not all of the data's.
        return own == held and 3 * len(headers & others) > 2 * len(headers | others)
    outcomes = study.outcomes.keys()
    same_part = bool(own & held & outcomes) or not (own | held) & outcomes
    return same_part and 2 * len(own & held) > len(own | held)


def _next_join(
    joined: Joined, waiting: list[Stack], held: dict[Stack, set[str]], study: Study
) -> tuple[Stack, Key] | None:
    """The next table to join: one that holds variables, or else a bridge to one."""
    missing = set().union(*(held[stack] for stack in waiting))
    missing = missing.difference(*(held[link.stack] for link in joined.links))
    labels = [study.headers(name) for name in (study.player, study.group, *study.where) if name]
    unfound = [names for names in labels if not joined.find(names)]
    for stack in sorted(waiting, key=lambda stack: not held[stack] & missing):
        if missing or any(map(stack.column, unfound)):
            about_players = bool(study.player and held[stack] & study.traits.keys())
            if key := _choose_key(joined, stack, study, about_players):
                return stack, key
    return None


def _choose_key(joined: Joined, stack: Stack, study: Study, about_players: bool) -> Key:
    """The keys that the study names, with any shared column that it takes to tell rows apart."""

    def shared(names: Names) -> bool:
        return bool(stack.column(names) and (joined.find(names) or joined.find(names, 0)))

    named = tuple(filter(shared, key_headers(study)))
    taken = {squeeze(name) for names in named for name in names} | OWN_COLUMNS
    others = [(h,) for h in stack.headers if squeeze(h) not in taken and shared((h,))]
    if named and not others:
        return named
    if not named:
        others = [names for names in others if not about_players or joined.find(names, 0)]
    trial = joined.take(np.arange(min(len(joined), _TRIAL_ROWS)))

    def matched(key: Key) -> float:
        game = 0 if _per_game(trial, key) else None
        return float(np.mean(_match(trial, stack, key, game, study) >= 0)) if key else 0.0

    if named and not _keys([stack.column(names) for names in named]).is_duplicated().any():
        return named
    best = max([named, *((*named, names) for names in others), (*named, *others)], key=matched)
    return best if named or matched(best) >= 0.5 else ()


def _per_game(joined: Joined, key: Key) -> Names:
    """The part of a key that names each game of a pair in a column of its own, if any."""
    return next((names for names in key if joined.find(names, 0) and joined.find(names, 1)), ())


def _keys(columns: Sequence[Column | None], as_written: bool = False) -> pl.Series:
    parts = [column.text() for column in columns if column]
    parts = parts if as_written else list(map(spelled_alike, parts))
    return pl.select(pl.concat_str(parts, separator=" / ")).to_series() if parts[1:] else parts[0]


def _own_keys(joined: Joined, key: Key, game: int | None) -> list[Column | None]:
    return [joined.find(names, game) or joined.find(names) for names in key]


def _match(joined: Joined, stack: Stack, key: Key, game: int | None, study: Study) -> Ints:
    """For each joined row, the stack's row with its key, or _NO_MATCH or _SEVERAL."""
    theirs = _keys([stack.column(names) for names in key])
    first = first_rows(theirs)
    meant = np.arange(len(stack))
    if (first != meant).any():
        # A row that is merely repeated contradicts nothing.
        labels = [(name,) for name in (study.player, study.group, *study.where) if name]
        variables = [(name,) for v in study.variables for name in all_headers(study, v)]
        for column in filter(None, map(stack.column, (*labels, *variables))):
            cells = spelled_alike(column.text())
            meant[first[cells.ne_missing(cells.gather(first)).to_numpy()]] = _SEVERAL
    lookup = pl.DataFrame({"key": theirs, "row": meant}).filter(first == np.arange(len(stack)))
    ours = _keys(_own_keys(joined, key, game)).to_frame("key")
    rows = ours.join(lookup, on="key", how="left", maintain_order="left")["row"]
    return rows.fill_null(_NO_MATCH).to_numpy()


def _join(joined: Joined, stack: Stack, key: Key, study: Study, notes: list[str]) -> Joined:
    game_key = _per_game(joined, key)
    games = (0, 1) if game_key else (None,)
    matches = [_match(joined, stack, key, game, study) for game in games]
    own = [_own_keys(joined, key, game) for game in games]
    notes += _report(joined, stack, key, own, np.array(matches))
    links = (Link(stack, np.maximum(m, -1), g) for m, g in zip(matches, games, strict=True))
    return replace(joined, links=(*joined.links, *links), game_key=joined.game_key or game_key)


def _report(
    joined: Joined, stack: Stack, key: Key, own: list[list[Column | None]], matches: Ints
) -> Iterator[str]:
    """Say what did not match, given (games, rows) matches; refuse a join that makes no sense."""
    columns = [column for column in map(stack.column, key) if column]
    on, main = listing(column.header for column in columns), joined.main.name
    ours, theirs = pl.concat(map(_keys, own)), _keys(columns)
    ours_written = pl.concat(_keys(side, as_written=True) for side in own)
    theirs_written = _keys(columns, as_written=True)
    unclear, unmatched = matches == _SEVERAL, matches == _NO_MATCH
    if unmatched.all():
        raise InputError(
            f"{stack.name} should join {main} on {on}, but no key matches: one has "
            f"{_some(theirs_written.head(5))}; the other has {_some(ours_written.head(5))}. Keys "
            "are text, so 007 is not 7. Correct them, or name the right key as `join`."
        )
    yield f"Joined {stack.name} to {main} on {on}."
    if unclear.any():
        repeated = ours.filter(unclear.ravel()).unique()
        sharing = theirs.is_in(repeated.implode()).fill_null(False)
        problem = (
            f"{stack.cite(np.flatnonzero(sharing))}: rows that differ share the key "
            f"{_some(theirs_written.filter(sharing))} in {on}"
        )
        if len(repeated) > max(1, theirs.n_unique() / 5):
            raise InputError(
                f"{problem}, so joining them would multiply the rows of {main}. Keep one row "
                "for each key, or add a column that tells them apart to `join`."
            )
        yield f"{problem}. None of them was used, for {joined.cite(unclear.any(axis=0))}."
    if unmatched.any():
        yield (
            f"{joined.cite(unmatched.any(axis=0))}: the key "
            f"{_some(ours_written.filter(unmatched.ravel()))} matches nothing in {stack.name}, "
            "whose columns are missing there."
        )
    if (unused := ~theirs.is_in(ours.unique().implode()).fill_null(False)).any():
        yield (
            f"{stack.cite(np.flatnonzero(unused))}: the key {_some(theirs_written.filter(unused))} "
            f"matches nothing in {main}; not used."
        )


def _some(keys: pl.Series) -> str:
    return listing(masked(keys.unique(maintain_order=True)), MOST_NAMED)
