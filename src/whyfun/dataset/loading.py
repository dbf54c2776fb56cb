"""From a user's tables to a dataset."""

from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from whyfun.dataset.rows import BOTH, FIRST, NEITHER, SECOND, Comment, Dataset
from whyfun.errors import InputError
from whyfun.study import Study, Variable
from whyfun.tables.writing import unguard


def load_dataset(data: Any, study: Study | str | PathLike[str]) -> Dataset:
    """Read a path, a pandas or polars frame, or a list of them, as the study describes."""
    study = Study.load(study)
    sources = data if isinstance(data, list | tuple) else [data]
    frame = pl.concat([_read(source) for source in sources], how="diagonal")
    notes = []
    stored = {"session", "study_version", "status"} <= set(frame.columns)
    if stored and (playing := (frame["status"] == "playing").sum()):
        notes.append(f"{playing} sessions are still being played, and were set aside.")
        frame = frame.filter(pl.col("status") != "playing")

    def column(name: str) -> pl.Series:
        if name.casefold() not in frame.columns:
            raise InputError(f"The table has no column {name!r}.")
        return frame[name.casefold()]

    def codes(variable: Variable, suffix: str = "") -> Any:
        text = column((variable.column or variable.name) + suffix).str.to_lowercase()
        known = {str(option).lower(): float(code) for code, option in enumerate(variable.options)}
        if variable.compare:
            known = {"a": FIRST, "b": SECOND, "both": BOTH, "neither": NEITHER}
        if known:
            return text.replace_strict(known, default=None).to_numpy()
        return text.cast(pl.Float64, strict=False).to_numpy()

    def numbered(name: str) -> Any:
        ids = column(name).to_frame("id").with_row_index()
        first = ids.select(pl.col("index").min().over("id").rank("dense") - 1)
        return first.to_series().to_numpy().astype(np.int64)

    games = ("_a", "_b") if study.pairwise else ("",)
    values = np.array(
        [[codes(f, "" if f.role == "trait" else game) for f in study.features] for game in games]
    ).transpose(2, 0, 1)
    players = numbered(study.player) if study.player else np.arange(len(frame))
    comments = []
    if stored and "comment" in frame.columns:
        for row, text in enumerate(frame["comment"]):
            if text:
                settings = tuple(
                    {
                        p.name: p.decode(v)
                        for p, v in zip(study.parameters.values(), game, strict=False)
                    }
                    for game in values[row]
                )
                comments.append(Comment(text, settings))
    return Dataset(
        study=study,
        features=study.features,
        values=np.ascontiguousarray(values),
        outcomes={name: codes(outcome).copy() for name, outcome in study.outcomes.items()},
        players=players,
        groups=numbered(study.group) if study.group else players,
        order=column(study.order).cast(pl.Float64).to_numpy() if study.order else None,
        quit=(frame["status"] != "finished").to_numpy() if stored else None,
        notes=tuple(notes),
        comments=tuple(comments),
    )


def _read(source: Any) -> pl.DataFrame:
    if isinstance(source, str | PathLike):
        frame = pl.read_csv(str(source), infer_schema=False)
    elif isinstance(source, pl.DataFrame):
        frame = source.cast(pl.String)
    else:
        frame = pl.read_csv(source.to_csv(index=False).encode(), infer_schema=False)
    return pl.DataFrame(
        unguard(column.str.strip_chars()).alias(column.name.strip().casefold()) for column in frame
    )
