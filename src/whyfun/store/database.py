"""Open a store, bring it up to date, and lend out its transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from whyfun.errors import InputError, missing_extra
from whyfun.store import schema
from whyfun.store.clock import Clock
from whyfun.study import Study

StudySource = str | PathLike[str] | Study
WAIT_SECONDS = 30

_TAKE_TURN = schema.playtest.update().values(commits=schema.playtest.c.commits + 1)
# For one transaction only, since a pooler hands the connection on.
_TAKE_TURN_DURABLY = _TAKE_TURN.returning(sa.text("set_config('synchronous_commit', 'on', true)"))


class StoreError(InputError):
    """The database failed, and nothing of the transaction was kept."""


class Store:
    """One playtest's database: by default SQLite, in `<study>.sqlite` beside the study file."""

    def __init__(
        self, study: StudySource, url: str | sa.URL | None = None, *, create: bool = False
    ) -> None:
        located = url if isinstance(url, sa.URL) else _locate(study, url)
        on_disk = located.drivername == "sqlite" and located.database
        self.file = Path(located.database or "") if on_disk else None
        self.name = str(self.file or located.set(query={}))
        """For messages: it holds no password."""
        self.address = str(self.file or located.render_as_string(hide_password=False))
        """For opening it again."""
        self.batches: dict[tuple[int, int], Any] = {}
        """For `Dealer`: how each version and policy is drawn, which is slow to work out."""
        self.clock = Clock()
        self._take_turn = _TAKE_TURN if located.drivername == "sqlite" else _TAKE_TURN_DURABLY
        self._studies: dict[int, Study] = {}
        if self.file and not self.file.exists():
            if not create:
                raise self._absent()
            try:
                self.file.touch(mode=0o600)
            except OSError as error:
                raise InputError(
                    f"Cannot create the store {self.name}: {error.strerror}. "
                    "Choose another place with --db."
                ) from error
        self._engine = _engine(located)
        try:
            self._migrate(create)
        except InputError:
            self.close()
            raise

    @classmethod
    def in_memory(cls) -> Self:
        return cls("", sa.URL.create("sqlite"), create=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A connection, which waits for no writer."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"Cannot use the store {self.name}: {reason}.") from error

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that runs alone among all processes, and is on disk when it ends."""
        with self.reading() as connection, connection.begin():
            # Writing one shared row first takes the lock in the same way on both databases.
            connection.execute(self._take_turn)
            yield connection

    def checkpoint(self, *, erase: bool = False) -> bool:
        """Move SQLite's write-ahead log into the store's own file, and say whether all of it went.

        With `erase` the log is emptied too. That holds writers up, so it gives way at once.
        """
        if not self.file:
            return True
        with self.reading() as connection:
            run = connection.exec_driver_sql
            run("PRAGMA busy_timeout = 20")
            try:
                mode = "TRUNCATE" if erase else "PASSIVE"
                busy, written, moved = run(f"PRAGMA wal_checkpoint({mode})").one()
            finally:
                run(f"PRAGMA busy_timeout = {1000 * WAIT_SECONDS}")
        return bool(not busy and written == moved)

    def studies(self, connection: sa.Connection) -> dict[int, Study]:
        """Every version of the study that has been served, by number."""
        rows = connection.execute(
            schema.versions.select()
            .where(schema.versions.c.number > len(self._studies))
            .order_by(schema.versions.c.number)
        )
        self._studies = self._studies | {n: Study.model_validate(keys) for n, keys in rows}
        return self._studies

    def register(self, study: Study) -> int:
        """The number of this version of the study, which is new if the file has changed."""
        definition = study.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        with self.writing() as connection:
            known = self.studies(connection)
            for number, earlier in known.items():
                if earlier == study:
                    return number
            number = len(known) + 1
            connection.execute(
                schema.versions.insert(), {"number": number, "definition": definition}
            )
            return number

    def settings(self) -> sa.Row[Any]:
        """The one row of `schema.playtest`."""
        with self.reading() as connection:
            return connection.execute(schema.playtest.select()).one()

    def _absent(self) -> InputError:
        return InputError(
            f"There is no store at {self.name}. Collect sessions with `whyfun serve`, "
            "name the store with --db, or give a data file."
        )

    def _migrate(self, create: bool) -> None:
        with self.reading() as connection:
            found = None
            if sa.inspect(connection).has_table(schema.FORMAT_TABLE):
                found = connection.scalar(sa.text(f"SELECT version_num FROM {schema.FORMAT_TABLE}"))
            if found == schema.FORMAT:
                return
            if found is None and not create:
                raise self._absent()

            from alembic import command, config, util

            if self.file:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # Python's driver would create the tables outside any transaction.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif found:
                # Another process may be upgrading it too.
                connection.execute(_TAKE_TURN)
            options = config.Config(attributes={"connection": connection})
            options.set_main_option("script_location", "whyfun.store:migrations")
            try:
                command.upgrade(options, schema.FORMAT)
            except util.CommandError as error:
                raise InputError(
                    f"The store {self.name} has format {found}, and this whyfun reads up to "
                    f"{schema.FORMAT}. Upgrade whyfun."
                ) from error
            connection.commit()


def _locate(study: StudySource, url: str | None) -> sa.URL:
    if not url:
        if isinstance(study, Study):
            raise InputError("Give the study file's path, beside which its store lies, or a URL.")
        url = str(Path(study).with_suffix(".sqlite"))
    try:
        parsed = sa.make_url(url) if "://" in url else sa.URL.create("sqlite", database=url)
        backend = parsed.get_backend_name()
    except (sa.exc.ArgumentError, ValueError):
        backend = None
    if backend in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if backend == "sqlite" and parsed.database and parsed.database != ":memory:":
        return sa.URL.create("sqlite", database=str(Path(parsed.database).resolve()))
    raise InputError(
        "--db must be a SQLite file, as in sqlite:///playtest.sqlite, "
        "or a URL such as postgresql://user@host/database."
    )


def _engine(url: sa.URL) -> sa.Engine:
    sqlite = url.drivername == "sqlite"
    try:
        engine = sa.create_engine(
            url,
            connect_args={"timeout": WAIT_SECONDS, "check_same_thread": False}
            if sqlite
            else {"connect_timeout": 10},
            # A database in memory is its one connection.
            poolclass=sa.StaticPool if sqlite and not url.database else None,
            pool_pre_ping=not sqlite,
            json_serializer=lambda value: to_json(value).decode(),
            json_deserializer=from_json,
            hide_parameters=True,
        )
    except ImportError as error:
        raise missing_extra("PostgreSQL", "postgres") from error

    def make_durable(connection: Any, _: object) -> None:
        # `fullfsync` is what reaches the disk on macOS; `secure_delete` wipes deleted players.
        for pragma in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    def prepare_only_if_direct(connection: Any, _: object) -> None:
        # A pool such as PgBouncer loses prepared statements. It also makes up its process ids.
        (backend,) = connection.execute("SELECT pg_backend_pid()").fetchone()
        connection.rollback()
        if backend != connection.info.backend_pid:
            connection.prepare_threshold = None

    sa.event.listen(
        engine, "connect", make_durable if sqlite else prepare_only_if_direct, insert=True
    )
    return engine
