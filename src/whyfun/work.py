"""Run independent tasks on threads or a cluster, and say how far along they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from joblib import Memory, Parallel, delayed

Answer = TypeVar("Answer")

Progress = Callable[[str, float], None]
"""Called with the current stage and the share of the whole job that is done."""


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
        if resumable and self.checkpoints:
            function = Memory(self.checkpoints, verbose=0).cache(function)
        parallel = Parallel(n_jobs=self.jobs or -1, prefer="threads", return_as="generator")
        answers: list[Answer] = []
        done, total = 0.0, sum(costs)
        self.report(0.0)
        for answer in parallel(delayed(function)(*task) for task in tasks):
            done += costs[len(answers)]
            answers.append(answer)
            self.report(done / total)
        return answers
