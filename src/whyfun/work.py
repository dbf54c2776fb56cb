"""Run independent tasks on threads or a cluster, and say how far along they are."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from operator import call
from pathlib import Path
from typing import Any, TypeVar

import joblib

from whyfun.errors import InputError, missing_extra
from whyfun.files import replacing

Answer = TypeVar("Answer")

Progress = Callable[[str, float], None]
"""Called with the current stage and the share of the whole job that is done."""

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Work:
    """Where a job runs, and the stretch of the progress bar that it fills.

    Tasks carry their own seeds and never call `map` themselves, so the result is the same for
    any number of workers. They are module-level functions of plain data, so that they can be
    sent to a cluster, and take about a second at most, so that Ctrl-C is prompt.
    """

    jobs: int | None = None
    """Workers; None means all cores."""
    progress: Progress | None = None
    checkpoints: Path | None = None
    """A folder in which resumable tasks keep their answers."""
    cluster: Any = None
    """A Dask client, whose workers take the place of this machine's threads."""
    stage: str = ""
    start: float = 0.0
    end: float = 1.0

    def part(self, start: float, end: float, stage: str | None = None) -> "Work":
        """The part of this job from one share of it to another."""
        span = self.end - self.start
        return replace(
            self,
            stage=stage or self.stage,
            start=self.start + span * start,
            end=self.start + span * end,
        )

    def report(self, done: float) -> None:
        """Announce that this share of the job is done."""
        if self.progress:
            self.progress(self.stage, self.start + (self.end - self.start) * done)

    def map(
        self,
        function: Callable[..., Answer],
        tasks: Sequence[tuple[Any, ...]],
        *,
        costs: Sequence[float] | None = None,
        resumable: bool = False,
    ) -> list[Answer]:
        """Return `function(*task)` for each task, in order. `costs` pace the progress bar."""
        costs = costs or [1.0] * len(tasks)
        files = {}
        if resumable and self.checkpoints:
            files = {
                n: self.checkpoints / _fingerprint(function, task) for n, task in enumerate(tasks)
            }
        answers = {n: joblib.load(file) for n, file in files.items() if file.exists()}
        pending = [n for n in range(len(tasks)) if n not in answers]
        done, total = sum(costs[n] for n in answers), sum(costs) or 1.0
        self.report(done / total)
        # Dask would keep bare arguments on one worker, and lose them if it dies.
        calls = [partial(function, *tasks[n]) for n in pending]
        running = self._run(calls)
        try:
            for n, answer in zip(pending, running, strict=True):
                answers[n] = answer
                if files:
                    with replacing(files[n]) as scratch:
                        joblib.dump(answer, scratch)
                done += costs[n]
                self.report(done / total)
        except BaseException as error:
            # This cancels the tasks that have not begun, and raises the error again.
            running.throw(error)
        return [answers[n] for n in range(len(tasks))]

    def _run(self, calls: Sequence[Callable[[], Any]]) -> Any:
        if self.cluster:
            return _on_cluster(self.cluster, calls)
        jobs = self.jobs or -1
        threads = jobs if jobs > 0 else joblib.cpu_count() + 1 + jobs
        return _on_threads(min(threads, len(calls)), calls)


def _on_threads(threads: int, calls: Sequence[Callable[[], Any]]) -> Iterator[Any]:
    if threads <= 1:
        yield from map(call, calls)
        return
    # joblib polls for answers every 10 ms, which is longer than most of these tasks take.
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(call, calls)


def _on_cluster(client: Any, calls: Sequence[Callable[[], Any]]) -> Iterator[Any]:
    from distributed import KilledWorker

    try:
        futures = [client.submit(each, pure=False) for each in calls]
        for future in futures:
            # Without a worker, a task would wait for ever.
            while not future.done():
                with suppress(TimeoutError):
                    future.result(timeout=1)
                    break
                client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            yield future.result()
    except (OSError, CancelledError, KilledWorker) as error:
        raise InputError(
            "The Dask scheduler, or its last worker, has stopped. Start it and run this again: "
            "at paper effort, finished work is kept."
        ) from error


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """Yield a client of the Dask scheduler at this address, once it has a worker."""
    try:
        import distributed
    except ImportError as error:
        raise missing_extra("A scheduler", "dask") from error
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler has no workers. Start some with `dask worker {scheduler}`."
            ) from error
        yield client


def _fingerprint(function: Callable[..., Any], task: tuple[Any, ...]) -> str:
    """A file name that only the same task, under the same release, would be given again."""
    return f"{joblib.hash((version('whyfun'), function, task))}.pickle"
