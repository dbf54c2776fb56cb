"""Read what a table records of its waves and draws."""

from typing import Any

import numpy as np
import polars as pl
from pydantic_core import from_json

from whyfun.arrays import Floats, Ints, renumber
from whyfun.dataset.columns import Column, Joined
from whyfun.dataset.filters import bookkeeping
from whyfun.dataset.identities import spelled_alike
from whyfun.design.history import ADVISED, CURRENT, History
from whyfun.design.laws import ALTERNATIVES
from whyfun.errors import InputError
from whyfun.study import Study, Value, Variable
from whyfun.study.definition import SUFFIXES
from whyfun.study.spelling import fold, quoted
from whyfun.tables.numbers import BLANK_MARKS, look_up, readings

MOST_WAVES = 100
_NO_VALUE = {"", *BLANK_MARKS}


def widened(joined: Joined, study: Study, notes: list[str]) -> Study:
    """The study with parameters that also allow what its earlier waves played."""
    if _wave_column(joined, study) is None:
        return study
    parameters = {}
    for name, parameter in study.parameters.items():
        games = (0, 1) if study.pairwise else (None,)
        columns = [c for game in games for c in joined.find_all(parameter.headers, game)]
        cells = [cell for c in columns for cell in c.text().drop_nulls().unique().sort()]
        parameters[name] = wider = _widened(parameter, cells)
        if study.wave and wider != parameter:
            notes.append(
                f"Over all waves, {quoted(parameter.title)} was {wider.domain}. Every row is used, "
                "and advice keeps to what the study now allows."
            )
    return study.model_copy(update={"parameters": parameters})


def read_history(joined: Joined, study: Study) -> History | None:
    """None for a table of one wave that whyfun did not draw."""
    column = _wave_column(joined, study)
    if column is None:
        return None
    waves, names = _in_order(column)
    if len(names) > MOST_WAVES and study.wave:
        raise InputError(
            f"The column {quoted(column.header)} holds {len(names):,} waves, and the limit is "
            f"{MOST_WAVES}. Name a column that holds the build or the day as `wave`."
        )
    suffixes = SUFFIXES if study.pairwise else ("",)
    batch, plan = (bookkeeping(joined, name) for name in ("batch", "planned_sessions"))
    batches = waves if batch is None else renumber(_in_order(batch)[0] * len(names) + waves)
    arms = [own for suffix in suffixes if (own := bookkeeping(joined, "arm" + suffix))]

    def each_game(values: Ints | Floats) -> Any:
        return np.repeat(values[:, None], len(suffixes), axis=1)

    return History(
        waves=each_game(waves),
        wave_names=names,
        batches=each_game(batches),
        redraws=_read_redraws(joined, study),
        arms=np.column_stack(list(map(_read_arms, arms))) if len(arms) == len(suffixes) else None,
        plans=each_game(look_up(plan.text(), lambda c: _number(c) or np.nan)) if plan else None,
        served=bool(batch and bookkeeping(joined, "status") and not batch.text().has_nulls()),
    )


def _wave_column(joined: Joined, study: Study) -> Column | None:
    if study.wave:
        return joined.require(study.headers(study.wave), "the `wave`")[0]
    return bookkeeping(joined, "study_version")


def _widened(parameter: Variable, cells: list[str]) -> Variable:
    low, high = parameter.range or (np.inf, -np.inf)
    beyond = (cell for cell in cells if not any(low <= n <= high for n in readings(cell).values()))
    numbers = [number for number in map(_number, beyond) if number is not None]
    if parameter.range:
        return parameter.model_copy(update={"range": (min([low, *numbers]), max([high, *numbers]))})
    if parameter.options and parameter.has_room_for(0):
        further: list[Value] = [int(n) if n.is_integer() else n for n in dict.fromkeys(numbers)]
        options = [*parameter.options, *(n for n in further if not _is_listed(n, parameter))]
        if parameter.levels and len(options) > len(parameter.levels):
            options.sort(reverse=float(options[0]) > float(parameter.levels[-1]))
    elif parameter.has_room_for("a word"):
        spellings = {fold(cell): cell for cell in (*cells, *map(str, parameter.options))}
        known = (*parameter.options, *parameter.renamed)
        others = [cell for cell in spellings.values() if cell not in known]
        options = [*parameter.options, *(cell for cell in others if fold(cell) not in _NO_VALUE)]
    else:
        return parameter
    return parameter.model_copy(update={parameter.kind: tuple(options)})


def _is_listed(number: Value, parameter: Variable) -> bool:
    return bool(np.isclose(float(number), np.array(parameter.options, dtype=float), 1e-6, 0).any())


def _number(cell: str) -> float | None:
    """The reading with a decimal point, if it has one; whyfun writes no thousands marks."""
    values = sorted(readings(cell).values(), key=abs)
    return values[0] if values and np.isfinite(values[0]) else None


def _in_order(column: Column) -> tuple[Ints, tuple[str, ...]]:
    """Each row's label as a place among the labels, which are sorted as people number builds."""
    labels = spelled_alike(column.text()).fill_null("")
    distinct = labels.unique()
    keys = distinct.str.replace_all(r"\d+", "000000000$0").str.replace_all(r"0*(\d{9})", "$1")
    names = tuple(name for _, name in sorted(zip(keys, distinct, strict=True)))
    return labels.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64), names


def _read_arms(column: Column) -> Floats:
    return look_up(column.text(), lambda cell: {CURRENT: 0, ADVISED: 1}.get(fold(cell), np.nan))


def _read_redraws(joined: Joined, study: Study) -> dict[str, Floats]:
    """A cell holds, for each game, an object of each parameter's other values."""
    column = bookkeeping(joined, "redraws")
    redraws: dict[str, Floats] = {}
    shape = (len(joined), 1 + study.pairwise, ALTERNATIVES - 1)
    for row, cell in enumerate(column.text().to_list() if column else ()):
        try:
            for game, others in enumerate(from_json(cell) if cell else ()):
                for name in others.keys() & study.parameters.keys():
                    if name not in redraws:
                        redraws[name] = np.full(shape, np.nan)
                    redraws[name][row, game] = _codes(study.parameters[name], others[name])
        except (ValueError, TypeError, AttributeError, IndexError):
            raise InputError(
                f"{joined.cite(np.arange(len(joined)) == row)}: the column of redraws has been "
                "changed, and the tests need it as it was. Export the table again."
            ) from None
    return redraws


def _codes(parameter: Variable, values: list[Value]) -> list[Value]:
    if not parameter.options:
        return values
    today = map(parameter.respelled, values)
    return [parameter.encode(value) if value in parameter.options else np.nan for value in today]
