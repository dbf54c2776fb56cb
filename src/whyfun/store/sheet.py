"""The store of a playtest without a network: a sheet that people fill in."""

import polars as pl

from whyfun.design import Draws
from whyfun.store.columns import as_collected, bookkeeping, header, series, suffixes, tags
from whyfun.study import Study


def blank_sheet(study: Study, draws: Draws) -> pl.DataFrame:
    """A row for each session, with its settings, under the headers that `load_dataset` reads."""
    study, players = as_collected(study), pl.Series(draws.players + 1)
    returning = draws.order.max() > 1
    # The loader knows these headers, and so keeps a tester's rows together and in order.
    unnamed = "whyfun_player" if returning else bookkeeping(study, "player")
    columns = {study.player or unnamed: players}
    if study.order or returning:
        columns[study.order or "whyfun_round"] = pl.Series(draws.order)
    if study.wave:
        columns[study.wave] = pl.repeat(None, len(players), dtype=pl.String, eager=True)
    for name, value in tags(study).items():
        columns[name] = players if value is None else series(name, [value] * len(players))
    for game in range(draws.settings.shape[1]):
        for place, parameter in enumerate(study.parameters.values()):
            name, codes = header(parameter), pl.Series(draws.settings[:, game, place])
            if parameter.options:
                codes = series(name, list(parameter.options)).gather(codes.cast(pl.Int64))
            whole = codes.cast(pl.Int64) if parameter.integer else codes
            columns[name + suffixes(study, parameter)[game]] = whole
    blank = pl.repeat(None, len(players), dtype=pl.String, eager=True)
    for variable in (*study.variables, *study.checks.values()):
        for suffix in suffixes(study, variable):
            columns.setdefault(header(variable) + suffix, blank)
    return pl.DataFrame(columns)
