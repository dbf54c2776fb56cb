"""Kill the server under load, 15 times or with --full 50, and audit every acknowledged write.

PostgreSQL, with two workers, is tried too if WHYFUN_TEST_POSTGRES names one.
"""

import asyncio
import tempfile
from collections.abc import Iterator

from benchmarks.measure import print_table, wants_full
from benchmarks.server_players import kill_under_load, write_study
from benchmarks.server_process import POSTGRES, Server, scratch_database


def row(name: str, server: Server, kills: int) -> list:
    with server:
        crowd = asyncio.run(kill_under_load(server, players=100, kills=kills))
    return [name, kills, f"{len(crowd.waits):,}", f"{crowd.errors:,}", *crowd.audit(server)]


def rows(kills: int) -> Iterator[list]:
    with tempfile.TemporaryDirectory() as folder:
        study = write_study(folder)
        yield row("SQLite", Server(study), kills)
        if POSTGRES:
            with scratch_database(POSTGRES) as url:
                yield row("PostgreSQL, two workers", Server(study, url, "--workers", "2"), kills)


def main() -> None:
    header = ["Store", "Kills", "Acknowledged writes", "Retries", "Lost", "Doubled"]
    print_table("Killed while 100 players write", header, rows(50 if wants_full(__doc__) else 15))
    if not POSTGRES:
        print("\nPostgreSQL was not tried: WHYFUN_TEST_POSTGRES is not set.")


if __name__ == "__main__":
    main()
