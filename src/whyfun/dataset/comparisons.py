"""Which of two games was preferred: as answered, or as derived from ratings."""

from dataclasses import replace

import numpy as np

from whyfun.arrays import Floats, Ints
from whyfun.dataset.answers import Answers
from whyfun.dataset.coding import Reading, listed, with_declared_gaps
from whyfun.dataset.columns import Column, Joined
from whyfun.dataset.games import GAME
from whyfun.dataset.identities import spelled_alike
from whyfun.dataset.rows import Dataset
from whyfun.errors import InputError
from whyfun.study import Pairs, Value, Variable
from whyfun.study.spelling import listing, quoted
from whyfun.study.votes import BOTH, FIRST, SECOND, SPELLINGS, WORDS
from whyfun.tables.numbers import STRAY
from whyfun.tables.wording import counted

MAX_DERIVED_PAIRS = 5_000_000


def read_comparison(
    joined: Joined, column: Column, outcome: Variable, pairs: Pairs | None
) -> Reading:
    """Answers that name a side or, where the pairs name their games, the game that won."""
    words = outcome.answers or tuple(WORDS.values())
    known: dict[Value, float] = {
        word: vote for word, vote in SPELLINGS.items() if vote >= BOTH or not outcome.answers
    }
    if pairs and pairs.sides and not outcome.answers:
        known |= dict(zip(pairs.sides, (FIRST, SECOND), strict=True))
    by_side = column.convert(listed(Answers(known | dict(zip(words, WORDS, strict=False)))))
    by_side = with_declared_gaps(by_side, column, outcome)
    expected = f"one of {listing(words)}"
    first, second = (joined.find(joined.game_key or GAME, game) for game in (0, 1))
    if not first or not second or outcome.answers:
        remedy = "" if outcome.answers else " (other words can be listed as `answers`)"
        return Reading(column, by_side, expected + remedy)
    winner = spelled_alike(column.text())
    won = [(winner == spelled_alike(g.text())).fill_null(False).to_numpy() for g in (first, second)]
    by_name = np.where(np.isin(by_side, (FIRST, SECOND)), STRAY, by_side)
    by_name = np.select([won[0] & won[1], *won], [BOTH, FIRST, SECOND], by_name)
    side_failures, name_failures = np.sum(by_side == STRAY), np.sum(by_name == STRAY)
    differ = np.isfinite(by_side) & np.isfinite(by_name) & (by_side != by_name)
    if side_failures == name_failures and differ.any():
        raise InputError(
            f"{joined.cite(differ)}: in the column {quoted(column.header)}, A and B could be the "
            'sides of a pair or the games of those names. If sides, add answers = ["A", "B"] to '
            "the outcome; if games, rename them."
        )
    if side_failures <= name_failures:
        return Reading(column, by_side, expected)
    return Reading(column, by_name, "the name of one of the pair's games, both or neither")


def shuffle_sides(dataset: Dataset) -> Dataset:
    """Put the winner second in a random half of winner-first pairs, or the side would tell all."""
    swapped = np.empty(len(dataset), dtype=bool)
    swapped[dataset.canonical_order()] = np.random.default_rng(0).permutation(len(dataset)) % 2
    note = (
        "The pairs give the preferred game first and not the order of play, "
        "so an order effect cannot be tested."
    )
    return replace(
        dataset,
        values=np.where(swapped[:, None, None], dataset.values[:, ::-1], dataset.values),
        outcomes={
            name: np.where(swapped & (answers <= FIRST), FIRST - answers, answers)
            for name, answers in dataset.outcomes.items()
        },
        first_known=False,
        notes=(*dataset.notes, note),
    )


def derive_pairs(ratings: Dataset, rule: Pairs) -> Dataset:
    """Compare each player's sessions of one wave with one another, the earlier one first."""
    earlier, later = _neighbours(ratings, rule.window)
    if history := ratings.history:
        alike = history.waves[earlier, 0] == history.waves[later, 0]
        earlier, later = earlier[alike], later[alike]
    study = ratings.study
    outcomes = {
        name: _preferences(study.outcomes[name], codes, earlier, later, rule)
        for name, codes in ratings.outcomes.items()
    }
    kept = ~np.isnan(list(outcomes.values())).all(axis=0)
    if not kept.any():
        raise InputError(
            f"No pair can be derived: no player has two {rule.source} that differ enough. "
            "Lower `min_difference`, widen `window`, or remove [pairs]."
        )
    compared = {
        name: Variable(
            name=name,
            role="outcome",
            label=outcome.label,
            compare="2afc",
            goal=_goal(outcome, rule),
            weight=outcome.weight,
        )
        for name, outcome in study.outcomes.items()
    }
    earlier, later = earlier[kept], later[kept]
    values = np.concatenate([ratings.values[earlier], ratings.values[later]], axis=1)
    traits = ratings.with_role("trait")
    values[:, 1, traits] = values[:, 0, traits]
    note = (
        f"Derived {counted(len(earlier), 'pair')} from the {rule.source} of "
        f"{counted(len(ratings), 'session')}, within each player; left out "
        f"{int(np.sum(~kept)):,} more that were equal, too close or unanswered."
    )
    return replace(
        ratings,
        study=study.model_copy(update={"outcomes": compared, "pairs": None, "order": None}),
        values=values,
        outcomes={name: answers[kept] for name, answers in outcomes.items()},
        players=np.unique(ratings.players[earlier], return_inverse=True)[1],
        groups=np.unique(ratings.groups[earlier], return_inverse=True)[1],
        order=None,
        quit=None,
        at_least={},
        playing=None,
        origins=None,
        matches=None,
        history=history and history.paired(earlier, later),
        sessions=np.column_stack([earlier, later]),
        notes=(*ratings.notes, note),
    )


def _neighbours(ratings: Dataset, window: int | None) -> tuple[Ints, Ints]:
    """The rows of every two sessions of one player that lie at most `window` apart."""
    rows = np.arange(len(ratings))
    sequence = np.lexsort((rows if ratings.order is None else ratings.order, ratings.players))
    ends = np.cumsum(np.bincount(ratings.players))[ratings.players[sequence]]
    partners = np.minimum(ends - rows - 1, window or len(rows))
    if partners.sum() > MAX_DERIVED_PAIRS:
        raise InputError(
            f"These sessions make {partners.sum():,} pairs, past the limit of "
            f"{MAX_DERIVED_PAIRS:,}. Set a smaller `window` under [pairs]."
        )
    earlier = np.repeat(rows, partners)
    gaps = np.arange(len(earlier)) - np.repeat(np.cumsum(partners) - partners, partners) + 1
    return sequence[earlier], sequence[earlier + gaps]


def _preferences(
    outcome: Variable, codes: Floats, earlier: Ints, later: Ints, rule: Pairs
) -> Floats:
    if outcome.goal is not None and outcome.goal not in ("max", "min"):
        codes = -np.abs(codes - outcome.encode(outcome.goal))
    elif rule.source == "ranks":
        codes = -codes
    lead = codes[earlier] - codes[later]
    clear = (np.abs(lead) > 0) & (np.abs(lead) >= rule.min_difference * (1 - 1e-9))
    return np.where(clear, np.where(lead > 0, FIRST, SECOND), np.nan)


def _goal(outcome: Variable, rule: Pairs) -> Value | None:
    """The best rank, or the rating nearest a target, is the preferred one whatever its size."""
    if outcome.goal is None or (outcome.goal == "min" and rule.source == "ratings"):
        return outcome.goal
    return "max"
