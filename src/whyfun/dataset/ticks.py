"""Questions that say "tick all that apply", which become a No/Yes feature for each option."""

from functools import partial

import numpy as np

from whyfun.arrays import Bools, Floats
from whyfun.dataset.answers import Ticks, box_ticked
from whyfun.dataset.coding import Reading, settle
from whyfun.dataset.columns import Column, Joined
from whyfun.dataset.wanted import option_headers
from whyfun.study import Variable
from whyfun.study.spelling import fold
from whyfun.tables import Table
from whyfun.tables.numbers import BLANK_MARKS, MARKED, STRAY, look_up
from whyfun.tables.wording import counted


def tick_features(variable: Variable) -> list[Variable]:
    """The features of a question's options, named like `genres[Puzzle]`."""
    return [
        Variable(
            name=f"{variable.name}[{option}]",
            role=variable.role,
            label=f"{variable.title}: {option}",
            levels=("No", "Yes"),
        )
        for option in variable.ticks or ()
    ]


def read_ticks(
    joined: Joined, variable: Variable, game: int | None, notes: list[str]
) -> tuple[list[Floats], Bools]:
    """Each option's 0 or 1, NaN in blank rows; and which blank rows were asked."""
    options = variable.ticks or ()
    boxes = [joined.find(option_headers(variable, option), game) for option in options]
    if joined.find(variable.headers, game) or not all(boxes):
        column = joined.require(variable.headers, f"the {variable.role} {variable.name}", game)[0]
        return _from_lists(column, variable, notes)
    columns = [box for box in boxes if box]
    found = [
        Reading(box, box.convert(partial(_boxes, option)), "yes or no")
        for box, option in zip(columns, options, strict=True)
    ]
    codes = np.array([settle([reading], notes) for reading in found])
    blank = np.isnan([reading.codes for reading in found])
    codes[blank & ~np.isnan(codes).all(axis=0)] = 0.0
    return list(codes), blank.all(axis=0) & columns[0].present()


def _boxes(option: str, table: Table, place: int) -> Floats:
    return look_up(table.text(place), partial(box_ticked, option=option))


def _from_lists(column: Column, variable: Variable, notes: list[str]) -> tuple[list[Floats], Bools]:
    ticks, width = Ticks(variable.ticks or ()), len(variable.options)
    answers: list[tuple[list[int], bool]] = []

    def number(cell: str) -> float:
        ticked, other = ticks.split(cell)
        if not fold(cell):
            return np.nan
        if other and not ticked:
            return MARKED if fold(cell) in BLANK_MARKS else STRAY
        answers.append((ticked, other))
        return len(answers) - 1

    found = column.convert(lambda table, place: look_up(table.text(place), number))
    numbers = settle([Reading(column, found, variable.domain)], notes)
    places = np.nan_to_num(numbers, nan=-1).astype(np.int64)
    boxes = np.zeros((width, len(answers) + 1))
    boxes[:, -1] = np.nan
    for place, (ticked, _) in enumerate(answers):
        boxes[ticked, place] = 1.0
    notes.extend(
        f"{place}: text that is no listed option was set aside in {counted(count, 'cell')}, "
        f"whose other ticks count: {cells}."
        for place, count, cells in column.cite(np.array([*(o for _, o in answers), False])[places])
    )
    return list(boxes[:, places]), np.isnan(found) & column.present()
