"""The server's rate of durable writes with 500 players, in an empty store and in a full one.

The players run on the same computer. PostgreSQL is measured if WHYFUN_TEST_POSTGRES names one.
"""

import asyncio
import gc
import secrets
import tempfile
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.measure import duration, print_table, wants_full
from benchmarks.server_players import EVENTS, Crowd, write_study
from benchmarks.server_process import POSTGRES, Server, scratch_database
from whyfun.store import Store, read_table
from whyfun.store.ledger import commit
from whyfun.store.writes import AddEvents, Finish, Start

PLAYERS, PACE = 500, 1500


def load(server: Server, seconds: float, empty: bool = False, interval: float = 0) -> dict:
    crowd = Crowd(server.port, interval)
    cpu, began = server.cpu_seconds(), time.perf_counter()
    # A pause to collect the players' own garbage would be timed as the server's.
    gc.disable()
    asyncio.run(crowd.play_for(PLAYERS, seconds, empty))
    gc.enable()
    return {
        "rate": len(crowd.waits) / (time.perf_counter() - began),
        "cpu": (server.cpu_seconds() - cpu) / len(crowd.waits),
        "p99": np.quantile(crowd.waits, 0.99),
        "errors": crowd.errors,
    }


def row(name: str, server: Server, seconds: float) -> list:
    empty, writes = load(server, seconds / 2, empty=True), load(server, seconds)
    paced = load(server, seconds, interval=PLAYERS / PACE)
    return [
        name,
        f"{empty['rate']:,.0f}",
        f"{writes['rate']:,.0f}",
        f"{writes['rate'] / empty['rate']:.0%}",
        f"{duration(empty['cpu'])}, {duration(writes['cpu'])}",
        duration(writes["p99"]),
        duration(paced["p99"]),
        empty["errors"] + writes["errors"] + paced["errors"],
    ]


def fill(server: Server, events: int) -> None:
    """Store finished sessions of 200 events each, as the server would."""
    batch = [{"type": "hit", "time": second, "damage": 1} for second in range(EVENTS)]
    with Store(server.study, server.db) as store:
        for _ in range(events // 200 // 50):
            writes = []
            for session in [secrets.token_hex(16) for _ in range(50)]:
                writes.append(Start(session, 1, None, {}))
                writes += [AddEvents(session, str(key), 0, batch) for key in range(200 // EVENTS)]
                writes.append(Finish(session, {"fun": 4}))
            commit(store, writes)


def rows(name: str, server: Server, seconds: float, reads: list) -> Iterator[list]:
    with server:
        # Long enough for every worker to have started.
        load(server, 2, empty=True)
        yield row(f"{name}, empty", server, seconds)
        fill(server, 1_000_000)
        yield row(f"{name}, over a million events", server, seconds)
        began = time.perf_counter()
        server.http.get(server.dashboard).raise_for_status()
        shown = time.perf_counter()
        table = read_table(server.study, server.db)
        times = duration(shown - began), duration(time.perf_counter() - shown)
        reads.append([name, f"{len(table):,}", f"{table['hits'].sum():,}", *times])


def all_rows(seconds: float, reads: list) -> Iterator[list]:
    with tempfile.TemporaryDirectory() as folder:
        study = write_study(folder)
        yield from rows("SQLite", Server(study), seconds, reads)
        for workers in (1, 2) if POSTGRES else ():
            with scratch_database(POSTGRES) as url:
                server = Server(study, url, "--workers", str(workers))
                yield from rows(f"PostgreSQL, --workers {workers}", server, seconds, reads)


def main() -> None:
    seconds, reads = 10 if wants_full(__doc__) else 3, []
    header = ["Store", "Empty route/s", "Durable writes/s", "Share", "Server CPU a request"]
    header += ["p99 flat out", f"p99 at {PACE:,}/s", "Errors"]
    print_table(f"{PLAYERS} simulated players at once", header, all_rows(seconds, reads))
    print_table("Reading it back", ["Store", "Sessions", "Events", "Dashboard", "Table"], reads)
    if not POSTGRES:
        print("\nPostgreSQL was not measured: WHYFUN_TEST_POSTGRES is not set.")


if __name__ == "__main__":
    main()
