"""`whyfun.analyze`, and the result that it returns: an analysis that can save and show itself."""

import json
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from html import escape
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from whyfun.analysis import EFFORTS, Analysis, run_analysis
from whyfun.dataset import load_dataset
from whyfun.errors import InputError
from whyfun.files import replacing
from whyfun.report import render_page, statistics, summarise
from whyfun.selection.results import Effort
from whyfun.study import Study
from whyfun.work import Progress, Work, connected

_RESULTS = (b'"format"', b'"effort"', b'"recommendation"')
_SIGNS = {
    "results.json": _RESULTS,
    "settings.json": _RESULTS,
    "model.json": (b'"format"', b'"features"', b'"outcomes"'),
    "report.html": (b"whyfun report</title>",),
    "statistics.md": (statistics.MARKDOWN_SIGN.encode(),),
    "conditions.csv": (",".join(statistics.CONDITION_COLUMNS).encode(),),
    "contrasts.csv": (",".join(statistics.CONTRAST_COLUMNS).encode(),),
}


class Result(Analysis):
    """What `analyze` found. Printed, it gives the answers in words; in a notebook, the report."""

    def to_html(self) -> str:
        """The report, as one page that needs no network."""
        return render_page(self)

    def save(self, directory: str | PathLike[str]) -> Path:
        """Write `report.html`, `settings.json`, `results.json`, `model.json` and the tables for a
        paper, and return the report's path.

        No earlier file is replaced until all are written in full.
        """
        check_report_folder(directory)
        texts = {
            "model.json": json.dumps(self.exported_model, allow_nan=False) + "\n",
            "settings.json": self.settings_json,
            "results.json": self.to_json(),
            "report.html": self.to_html(),
        }
        contents = statistics.files(self) | {name: text.encode() for name, text in texts.items()}
        with ExitStack() as files:
            for name, content in contents.items():
                files.enter_context(replacing(Path(directory, name))).write_bytes(content)
        return Path(directory, "report.html")

    def __str__(self) -> str:
        # Windows's code page, which `print` uses for a pipe, has no true minus sign.
        return "\n".join(line.text for line in summarise(self)).replace("−", "-")

    def _repr_html_(self) -> str:
        # A frame keeps the notebook's styles and the report's apart.
        return (
            f'<iframe title="whyfun report" sandbox="allow-scripts" '
            f'style="width:100%;height:720px;border:0" '
            f'srcdoc="{escape(render_page(self, framed=True))}"></iframe>'
        )


def check_report_folder(directory: str | PathLike[str]) -> None:
    """Refuse a folder in which a report would replace anything but an earlier one."""
    for name, signs in _SIGNS.items():
        path = Path(directory, name)
        if path.is_file() and path.stat().st_size:
            # A game's own settings.json looks just like ours, so that goes by its neighbour.
            witness = path.with_name("results.json") if name == "settings.json" else path
            text = witness.read_bytes() if witness.is_file() else b""
            if not all(sign in text for sign in signs):
                raise InputError(
                    f"{path} is not from a whyfun report, and would be replaced. "
                    "Choose another folder, with --out."
                )


def analyze(
    data: Any,
    study: Study | str | PathLike[str],
    effort: Effort = "standard",
    seed: int = 0,
    jobs: int | None = None,
    *,
    progress: Progress | None = None,
    scheduler: str | None = None,
    checkpoints: str | PathLike[str] | None = None,
    notes: Sequence[str] = (),
    simulated: bool = False,
    final: bool = False,
) -> Result:
    """Find what drives each outcome of a playtest, for whom, and what to set.

    Args:
        data: A path, a pandas or polars frame, or a list of them to stack and join.
        study: A study file's path, or a `Study`.
        effort: "quick" gives findings, recommendation and model. "standard" adds the papers'
            methods and the score, and "paper" runs those methods at their published settings.
        seed: One seed gives one result, wherever it runs.
        jobs: How many threads; None means one for each core.
        progress: Called with the stage's name and the share of the work that is done.
        scheduler: The address of a Dask scheduler, whose workers run the papers' methods.
        checkpoints: A folder that keeps long tasks' answers, so that a second call resumes.
        notes: What was already done to the data, for the report to list.
        simulated: Whether to mark the report as made from simulated players.
        final: Whether a playtest has ended, short of its plan or without one. Until then the bar
            for evidence is higher, so that looking early is safe.

    >>> result = analyze("sessions.csv", "study.toml", effort="quick")  # doctest: +SKIP
    >>> result.recommendation.parameters["speed"].value  # doctest: +SKIP
    1.12
    >>> result.save("whyfun-report")  # doctest: +SKIP
    """
    if effort not in EFFORTS:
        raise InputError(f"There is no effort {effort!r}. Choose from: {', '.join(EFFORTS)}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise InputError(f"`jobs` must be a number of threads, or None for all, not {jobs!r}.")
    with connected(scheduler) if scheduler else nullcontext() as cluster:
        work = Work(jobs, progress, Path(checkpoints) if checkpoints else None, cluster)
        analysis = run_analysis(load_dataset(data, study), effort, int(seed), work, final)
    noted = replace(analysis.data, notes=(*notes, *analysis.data.notes))
    return Result(**vars(replace(analysis, data=noted, simulated=simulated or analysis.simulated)))
