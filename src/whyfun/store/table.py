"""The store's sessions as the table that a data file would hold."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl
import sqlalchemy as sa
from pydantic_core import to_json

from whyfun.errors import InputError
from whyfun.store.columns import as_collected, bookkeeping, cell, header, series, suffixes, tags
from whyfun.store.database import Store, StudySource
from whyfun.store.edits import carried_over, comparable, edit_notes
from whyfun.store.measures import computed, with_events
from whyfun.store.session import SELECT_SESSIONS, Session, status
from whyfun.store.values import answer_options
from whyfun.study import Study, Variable
from whyfun.study.definition import SUFFIXES
from whyfun.study.spelling import fold
from whyfun.tables.wording import counted

Note = Callable[[str], None]


def read_table(
    study: StudySource, db_url: str | None = None, note: Note | None = None
) -> pl.DataFrame:
    """A row for each session of a study's store, oldest first, that `load_dataset` reads.

    Beside the study's own columns are `session`, `study_version`, `status`, `started`,
    `comment`, and what its draw depended on. A value that an edit of the study has made
    incomparable moves to a column such as `fun (version 1)`. `note` is told of those, and of every
    session left out.

    >>> read_table("study.toml")["status"].value_counts()  # doctest: +SKIP
    """
    definition = as_collected(Study.load(study))
    with Store(study, db_url) as store:
        table = tabulate(store, definition, note or (lambda _: None))
        if table.is_empty():
            raise InputError(
                f"The store {store.name} has no sessions of this study, or all are excluded. "
                "Collect some with `whyfun serve`."
            )
    return table


def tabulate(store: Store, study: Study, note: Note) -> pl.DataFrame:
    """As `read_table`, from an open store; it may have no rows."""
    with store.reading() as connection:
        query = SELECT_SESSIONS.add_columns(status(store.clock.now(), study.game_confirms))
        rows = connection.execute(query.order_by("started", "turn", "id")).all()
        studies = store.studies(connection)
        counts = Counter(row.version for row in rows if not row.excluded)
        for sentence in edit_notes(counts, studies, study):
            note(sentence)
        if excluded := len(rows) - counts.total():
            note(f"Left out {counted(excluded, 'excluded session')}.")

        rows = [row for row in rows if studies[row.version].pairwise == study.pairwise]
        sessions = [Session(*row[:-1]) for row in rows]
        table = _Table(study, studies, sessions)
        table.add_bookkeeping([row.status for row in rows])
        table.add_variables()
        if any(variable.source for variable in study.variables):
            table.add_computed(connection)
        table.set_aside_outcomes()
        table.add_design()
        table.add_draws()
    return table.frame()


class _Table:
    """Columns under construction. Headers match whatever their case, as they do on loading."""

    def __init__(self, study: Study, studies: Mapping[int, Study], sessions: list[Session]) -> None:
        self.study, self.studies, self.sessions = study, studies, sessions
        self.columns: dict[str, tuple[str, list[Any]]] = {}
        self.outside: set[int] = set()
        """The rows with a setting that the study no longer allows."""

    def column(self, name: str) -> list[Any]:
        if fold(name) not in self.columns:
            self.columns[fold(name)] = name, [None] * len(self.sessions)
        return self.columns[fold(name)][1]

    def fill(self, name: str, values: list[Any]) -> None:
        """Put values in a column's blanks."""
        column = self.column(name)
        column[:] = [new if old is None else old for old, new in zip(column, values, strict=True)]

    def add_bookkeeping(self, statuses: list[str]) -> None:
        clock = "%Y-%m-%dT%H:%M:%SZ"
        columns: dict[str, list[Any]] = {
            "session": [s.id for s in self.sessions],
            "study_version": [s.version for s in self.sessions],
            "status": statuses,
            "started": [time.strftime(clock, time.gmtime(s.started)) for s in self.sessions],
            "comment": [s.comment for s in self.sessions],
        }
        for name, values in columns.items():
            self.fill(bookkeeping(self.study, name), values)
        player = self.study.player or bookkeeping(self.study, "player")
        self.fill(player, [s.player for s in self.sessions])

    def add_variables(self) -> None:
        for variable in self.study.variables:
            for suffix in suffixes(self.study, variable):
                self.column(header(variable) + suffix)
        by_version = defaultdict(list)
        for row, session in enumerate(self.sessions):
            by_version[session.version].append(row)
        for version, rows in by_version.items():
            for then, now in self._pairings(version):
                for game, suffix in enumerate(suffixes(self.study, then)):
                    self._copy(then, now, rows, game, suffix)
        for trait in self.study.traits.values():
            self._share_among_players_rows(header(trait))
        for name, check in self.study.checks.items():
            self.fill(header(check), [s.answers.get(name) for s in self.sessions])

    def add_computed(self, connection: sa.Connection) -> None:
        games = [computed(self.study, *found) for found in with_events(connection, self.sessions)]
        for variable in self.study.variables:
            if variable.source:
                for game, suffix in enumerate(suffixes(self.study, variable)):
                    values = [session[game].get(variable.name) for session in games]
                    self.fill(header(variable) + suffix, values)

    def set_aside_outcomes(self) -> None:
        """Those that the analysis would credit to settings that were not played."""
        for outcome in self.study.outcomes.values():
            column = self.column(header(outcome))
            # A blank setting would be taken for a middling one.
            for row in sorted(self.outside):
                if column[row] is not None:
                    self._set_aside(outcome.name, row, column[row])
                    column[row] = None
            for row, session in enumerate(self.sessions if outcome.compare else ()):
                if session.completed is False and column[row] is not None:
                    self.column(f"{outcome.name} (not completed)")[row] = column[row]
                    column[row] = None

    def add_design(self) -> None:
        """The columns that `order`, `wave`, `where` and `group` name."""
        turns = [s.turn for s in self.sessions]
        if self.study.order or max(turns, default=1) > 1:
            self.fill(self.study.order or bookkeeping(self.study, "round"), turns)
        if self.study.wave:
            self.fill(self.study.wave, [s.version for s in self.sessions])
        earlier = {version: tags(study) for version, study in self.studies.items()}
        for name in tags(self.study):
            self.fill(name, [cell(s.traits.get(name)) for s in self.sessions])
            if name == self.study.group:
                self._share_among_players_rows(name)
            self.fill(name, [earlier[s.version].get(name) for s in self.sessions])
            if name == self.study.group:
                self.fill(name, [s.player for s in self.sessions])

    def add_draws(self) -> None:
        """What each draw depended on, so that a test can make it again."""
        plans = {
            version: then.planned_players
            and then.planned_players * (then.rounds or self.study.round_count)
            for version, then in self.studies.items()
        }
        columns: dict[str, list[Any]] = {
            "batch": _number_batches(self.sessions),
            "planned_sessions": [plans[s.version] for s in self.sessions],
        }
        for game, suffix in enumerate(SUFFIXES if self.study.pairwise else ("",)):
            columns["arm" + suffix] = [s.arms and s.arms[game] for s in self.sessions]
        columns["redraws"] = [s.redraws and to_json(s.redraws).decode() for s in self.sessions]
        for name, values in columns.items():
            if any(values):
                self.fill(bookkeeping(self.study, name), values)

    def frame(self) -> pl.DataFrame:
        # Excluded sessions are dropped last, as a player may have given their traits in one.
        kept = pl.Series([not session.excluded for session in self.sessions], dtype=pl.Boolean)
        return pl.DataFrame(series(*column) for column in self.columns.values()).filter(kept)

    def _pairings(self, version: int) -> Iterator[tuple[Variable, Variable | None]]:
        """Each variable as that version had it, and today's if its values carry over."""
        today = {variable.name: variable for variable in self.study.variables}
        for then in self.studies[version].variables:
            now = today.get(then.name)
            carries = now is not None and comparable(then, now)
            if now is not None and (carries or now.role == then.role):
                del today[then.name]
            yield then, now if carries else None
        # A game may have sent a value before the study declared it.
        yield from ((now, now) for now in today.values())

    def _copy(
        self, then: Variable, now: Variable | None, rows: list[int], game: int, suffix: str
    ) -> None:
        # What was checked on arrival against this very definition needs no second look.
        unchanged = now is not then and now == then
        column = self.column(header(now) + suffix) if now else []
        # A study may have its own words for the sides of a comparison.
        words = dict(zip(answer_options(now), now.answers or (), strict=False)) if now else {}
        for row in rows:
            value = _stored(self.sessions[row], then, game)
            if value is None:
                continue
            kept = value if unchanged else (carried_over(now, value) if now else None)
            if kept is None:
                self._set_aside(then.name + suffix, row, cell(value))
                if now and now.role == "parameter":
                    self.outside.add(row)
            else:
                column[row] = words.get(kept, kept) if words else cell(kept)

    def _set_aside(self, name: str, row: int, value: Any) -> None:
        self.column(f"{name} (version {self.sessions[row].version})")[row] = value

    def _share_among_players_rows(self, name: str) -> None:
        """A returning player is not asked again: use their last answer, or else their next."""
        column = self.column(name)
        for rows in (range(len(column)), reversed(range(len(column)))):
            known: dict[str, Any] = {}
            for row in rows:
                player = self.sessions[row].player
                if column[row] is None:
                    column[row] = known.get(player)
                known[player] = column[row]


def _number_batches(sessions: list[Session]) -> list[int]:
    """From 1, so that a confirmation has the last number only while it is what is being played.

    One that is taken up again moves to the end, and draws that go on after one are a new batch.
    """
    keys, confirming = [], 0
    order: dict[tuple[int, int, int], None] = {}
    for session in sessions:
        keys.append(key := (session.version, session.batch, 0 if session.arms else confirming))
        if session.arms:
            confirming += 1
            order.pop(key, None)
        order[key] = None
    numbers = {key: number for number, key in enumerate(order, 1)}
    return [numbers[key] for key in keys]


def _stored(session: Session, variable: Variable, game: int) -> Any:
    if variable.role == "parameter":
        return session.games[game].get(variable.name)
    if variable.role == "telemetry":
        return session.telemetry[game].get(variable.name)
    return (session.traits if variable.role == "trait" else session.answers).get(variable.name)
