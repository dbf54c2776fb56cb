"""The steps of an analysis, in order."""

from typing import TYPE_CHECKING, get_args

from threadpoolctl import threadpool_limits

from whyfun.analysis.conditions import tabulate
from whyfun.analysis.distributions import describe
from whyfun.analysis.results import Analysis, Data
from whyfun.dataset import Dataset
from whyfun.findings import find
from whyfun.recommend import confirm, recommend
from whyfun.selection.results import Effort
from whyfun.work import Work

if TYPE_CHECKING:
    from whyfun.selection.pairs.results import PairMethods
    from whyfun.selection.ratings.results import RatingMethods

EFFORTS: tuple[Effort, ...] = get_args(Effort)
FINDINGS_SHARE = {"quick": 1.0, "standard": 0.08, "paper": 0.01}
"""About how much of the time goes to the findings, to pace the progress bar."""


def run_analysis(
    dataset: Dataset, effort: Effort, seed: int, work: Work, final: bool = False
) -> Analysis:
    """Test every feature, recommend settings, and above quick effort run the papers' methods."""
    share = FINDINGS_SHARE[effort]
    first = work.part(0, share)
    # Tasks already fill the cores, and a sum's rounding must not depend on how many there are.
    with threadpool_limits(1):
        dataset = dataset.canonical()
        findings, fits = find(
            dataset, seed, first.part(0, 0.85, "Testing what matters"), final=final
        )
        first.part(0.85, 1, "Finding the best settings").report(0)
        confirmation = confirm(dataset, seed, final)
        recommendation, model = recommend(dataset, findings, fits, confirmation)
        randomized, dataset = dataset.design.randomized, dataset.ended()
        methods = _run_methods(dataset, effort, seed, work.part(share, 1, "The papers' methods"))
    work.part(0, 1, "Done").report(1)
    variables = (*dataset.features, *dataset.study.outcomes.values())
    return Analysis(
        study=dataset.study,
        variables={variable.name: variable for variable in variables},
        effort=effort,
        seed=seed,
        randomized=randomized,
        data=Data(
            rows=len(dataset),
            players=dataset.player_count,
            respondents=findings.look.players,
            notes=dataset.notes,
            quit=None if dataset.quit is None else int(dataset.quit.sum()),
            first_known=dataset.first_known,
            distributions=describe(dataset),
            served=bool(dataset.history and dataset.history.served),
            reliability=dataset.reliability,
            comments=dataset.comments,
        ),
        statistics=tabulate(dataset),
        findings=findings,
        recommendation=recommendation,
        exported_model=model,
        methods=methods,
        confirmation=confirmation,
        simulated=dataset.simulated,
    )


def _run_methods(
    dataset: Dataset, effort: Effort, seed: int, work: Work
) -> "dict[str, RatingMethods | PairMethods]":
    # Imported here, since their compiled learners take longer to load than quick effort runs.
    if effort == "quick":
        return {}
    if dataset.pairwise:
        from whyfun.selection.pairs import run_pair_methods

        return {**run_pair_methods(dataset, effort, seed, work)}
    from whyfun.selection.ratings import run_rating_methods

    return {**run_rating_methods(dataset, effort, seed, work)}
