"""A study guessed from data, for `init` to write down or for `analyze` to assume."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from whyfun.dataset.games import WINNER_FIRST
from whyfun.drafting import vocabulary as says
from whyfun.drafting.profiles import Profile
from whyfun.drafting.roles import (
    as_comparison,
    guess_goal,
    guess_role,
    leave_out_copies,
    opinion,
    unusable,
)
from whyfun.drafting.structure import (
    counts_sessions,
    find_key,
    guess_player,
    one_per_player,
    pair_up,
    profiles_of,
    stacks_of,
)
from whyfun.errors import InputError
from whyfun.study import Study
from whyfun.study.spelling import fold, listing, quoted, squeeze, suggestion
from whyfun.study.variable import ROLES
from whyfun.tables import Data, Hints, read_tables

GIVEN = "as you said"
KEY = "a key on which tables join"
_FILLER = re.compile("an?|and|are|at|did|do|for|have|how|i[nst]|o[fn]|the|this|to|was|what|your?")


@dataclass
class Draft:
    """Every column with its role, or the reason that it has none."""

    profiles: list[Profile]
    sources: list[str]
    design: dict[str, Any] = field(default_factory=dict)
    """The keys that stand above the sections."""

    def variables(
        self, short_names: bool = True
    ) -> dict[str, dict[str, tuple[Profile, dict[str, Any]]]]:
        """For each section, each variable's profile and keys."""
        sections: dict[str, dict[str, tuple[Profile, dict[str, Any]]]] = {s: {} for s in ROLES}
        taken = {squeeze(name) for profile in self.profiles for name in profile.names}
        for section, role in ROLES.items():
            for profile in self.profiles:
                if profile.role == role:
                    name, keys = _named(profile, taken) if short_names else (profile.header, {})
                    sections[section][name] = profile, keys | profile.domain() | profile.extra
        return sections

    def study(self, short_names: bool = True) -> Study:
        sections = {
            section: {name: keys for name, (_, keys) in variables.items()}
            for section, variables in self.variables(short_names).items()
        }
        for parts, what in ((["outcomes"], "an outcome"), (list(ROLES)[:3], "a feature")):
            if not any(sections[section] for section in parts):
                raise InputError(
                    f"{listing(self.sources)}: no column can serve as {what}. "
                    + " ".join(self.left_out())
                )
        return Study(**self.design, **sections)

    def left_out(self) -> list[str]:
        """A sentence for each reason for which columns have no role."""
        reasons: dict[str, list[str]] = {}
        for profile in self.profiles:
            if profile.role is None and profile.header not in self.design.values():
                reasons.setdefault(profile.reason, []).append(profile.header)
        return [f"Left out {listing(headers, 40)}: {why}." for why, headers in reasons.items()]


def draft_study(
    data: Data,
    outcomes: Sequence[str] = (),
    player: str | None = None,
    parameters: Sequence[str] | None = None,
) -> Draft:
    """Guess whatever is not given. Where `parameters` is given, no other column is one.

    An empty `player` says that there is no such column.
    """
    named = filter(None, (*outcomes, player, *(parameters or ())))
    stacks = stacks_of(read_tables(data, Hints(headers=frozenset(map(squeeze, named)))))
    tables = [profiles_of(stack) for stack in stacks]
    draft = Draft([], [table.name for stack in stacks for table in stack.tables])
    paired = _paired(tables[0], outcomes)
    main = tables[0] = paired or tables[0]
    everything = [profile for table in tables for profile in table]
    tester = _named_column(everything, player) if player else None
    if player is None:
        tester = guess_player(main) or guess_player([p for p in everything if says.PLAYER(p.names)])
    _guess_design(draft, main, tester, [*outcomes, *(parameters or ())])
    _guess_roles(main, tester)
    draft.profiles += main
    for table in tables[1:]:
        _add_table(draft, table, tester)
    if paired:
        _keep_to_pairs(draft, main)
    _apply_choices(draft, outcomes, parameters)
    return draft


def assume_study(
    data: Data, outcomes: Sequence[str], player: str | None = None, parameters: Sequence[str] = ()
) -> tuple[Study, list[str]]:
    """A study for data that has none, and what was assumed, as sentences.

    Only the columns in `parameters` are taken as something to set.
    """
    draft = draft_study(data, outcomes, player, parameters or ())
    for profile in draft.profiles:
        if profile.order_unknown and not profile.ordered:
            raise InputError(
                f"The order of the answers to {quoted(profile.header)} is not known: "
                f"{listing(sorted(profile.answers))}. Run `whyfun init` on the data, list them "
                "from low to high in the study file, and analyse with --study."
            )
    study = draft.study(short_names=False)
    assumed = [
        f"Rows with the same {quoted(study.player)} are one player."
        if study.player
        else "Each row is another player. If not, name the column with --player."
    ]
    assumed += [
        f"The {key} is given by {quoted(draft.design[key])}."
        for key in ("group", "order")
        if key in draft.design
    ]
    assumed += [
        f"Only rows whose {quoted(c)} is {quoted(v)} count." for c, v in study.where.items()
    ]
    goals = {"max": "more is better", "min": "less is better", None: "it has no goal"}
    for outcome in study.outcomes.values():
        kind = "a choice between two games" if outcome.compare else outcome.domain
        kind += ", from low to high" * bool(outcome.levels)
        goal = goals.get(outcome.goal) or f"the goal is {quoted(outcome.goal)}"  # type: ignore[arg-type]
        assumed.append(f"The outcome {quoted(outcome.name)} is {kind}; {goal}.")
    assumed.append(
        f"Parameters, not taken as randomised: {listing(study.parameters, 40)}."
        if study.parameters
        else "No column is a parameter, so no settings are recommended. Name them with --parameter."
    )
    for what, names in (("Traits of players", study.traits), ("Measured in play", study.telemetry)):
        assumed += [f"{what}: {listing(names, 40)}."] if names else []
    return study, [*assumed, *draft.left_out()]


def _named_column(profiles: Sequence[Profile], name: str) -> Profile:
    for spell in (str, squeeze):
        for profile in profiles:
            if profile.columns and spell(name) in map(spell, profile.names):
                return profile
    headers = [profile.header for profile in profiles if profile.columns]
    raise InputError(
        f"There is no single column {quoted(name)}.{suggestion(name, headers)} "
        f"The columns are {listing(headers, 40)}."
    )


def _paired(main: list[Profile], outcomes: Sequence[str]) -> list[Profile] | None:
    """The main table's columns if its rows compare two games, with the answers as outcomes."""
    won, lost = (
        next((p for p in main if p.columns and squeeze(p.header) in map(squeeze, names)), None)
        for names in WINNER_FIRST
    )
    if won and lost:
        games = Profile(("game",), won.columns + lost.columns, each_game=True, reason=KEY)
        answer = Profile((won.header,), won.columns, role="outcome", reason="it names the winner")
        answer.extra = {"compare": "2afc", "goal": "max"}
        return [games, answer, *(profile for profile in main if profile not in (won, lost))]
    paired = pair_up(main)
    sides = [profile for profile in paired if profile.each_game]
    asked = set(map(squeeze, outcomes))
    answers = {
        profile: keys
        for profile in paired
        if sides and profile.columns and (not asked or asked & set(map(squeeze, profile.names)))
        if (keys := as_comparison(profile, sides))
    }
    for profile, keys in answers.items():
        profile.role, profile.reason, profile.extra = "outcome", "it picks one of two games", keys
    return paired if answers else None


def _guess_design(
    draft: Draft, main: list[Profile], tester: Profile | None, given: Sequence[str]
) -> None:
    """Find the columns that are no variables, but say how rows belong together."""
    if tester is None:
        return
    draft.design["player"], tester.reason = tester.header, "the player"
    for profile in main:
        spoken_for = profile.reason or squeeze(profile.header) in map(squeeze, given)
        if spoken_for or profile.each_game or len(profile.answers) < 2:
            continue
        if says.GROUP(profile.names) and len(profile.answers) >= 10:
            key = "group" if one_per_player(profile, tester) is not False else None
        else:
            key = (
                "order" if says.ORDER(profile.names) and counts_sessions(profile, tester) else None
            )
        if key and key not in draft.design:
            draft.design[key], profile.reason = profile.header, f"the {key}"


def _guess_roles(table: list[Profile], tester: Profile | None) -> None:
    exported = any(says.SURVEY_EXPORT(profile.names) for profile in table)
    for profile in table:
        profile.reason = profile.reason or unusable(profile, exported) or ""
        if not profile.reason:
            profile.role, profile.reason = guess_role(profile, tester)


def _add_table(draft: Draft, table: list[Profile], tester: Profile | None) -> None:
    """Add the columns of a table that joins those so far."""
    known = {squeeze(profile.header) for profile in draft.profiles}
    key = find_key(table, draft.profiles, tester)
    new = [p for p in table if squeeze(p.header) not in known and not (key and p is key[1])]
    draft.profiles += new
    if key is None:
        for profile in new:
            profile.reason = "no column joins its table to the others"
        return
    theirs, own = key
    has_outcome = any(profile.role == "outcome" for profile in draft.profiles)
    _guess_roles([*new, *(p for p in table if p not in new and says.SURVEY_EXPORT(p.names))], None)
    if theirs is not tester:
        theirs.role, theirs.reason = None, KEY
    spellings = list({squeeze(p.header): p.header for p in (own, theirs)}.values())[::-1]
    if theirs.each_game and spellings[1:]:
        draft.design["pairs"] = {"id": own.header}
    elif spellings[1:] or theirs is not tester:
        draft.design.setdefault("join", []).append(spellings if spellings[1:] else spellings[0])
    if theirs.ids.drop_nulls().n_unique() == theirs.ids.count():
        return
    for profile in new:
        if profile.role and theirs is not tester:
            profile.role = "telemetry" if profile.ticks else "parameter"
            profile.reason, profile.each_game = (
                f"it describes a {quoted(own.header)}",
                theirs.each_game,
            )
        elif profile.role == "outcome" and has_outcome and own.ids.is_unique().mean() > 0.5:  # type: ignore[operator]
            profile.role, profile.reason = "telemetry", "an opinion, given once by each player"
        elif profile.role in ("parameter", "telemetry") and own.ids.is_unique().mean() > 0.5:  # type: ignore[operator]
            profile.role, profile.reason = "trait", "it describes a player"


def _keep_to_pairs(draft: Draft, main: list[Profile]) -> None:
    """In a comparison, a column describes each game or the player; and one question is asked."""
    for profile in draft.profiles:
        if profile in main and says.QUESTION_ASKED(profile.names) and len(profile.answers) > 1:
            draft.design["where"] = {profile.header: min(profile.answers)}
            profile.role, profile.reason = None, "it says which question a row answers"
        elif profile.role and profile.role != "trait" and not (profile.each_game or profile.extra):
            profile.role, profile.reason = None, "it describes neither one game nor the player"


def _apply_choices(draft: Draft, outcomes: Sequence[str], parameters: Sequence[str] | None) -> None:
    """Put what the user said in place of guesses."""
    pairwise = any("compare" in profile.extra for profile in draft.profiles)
    given = {_named_column(draft.profiles, name): "parameter" for name in parameters or ()}
    for name in outcomes:
        if (profile := _named_column(draft.profiles, name)) in given and given[
            profile
        ] != "outcome":
            raise InputError(f"{quoted(name)} cannot be both an outcome and a parameter.")
        given[profile] = "outcome"
        profile.names = (
            (name, *profile.names) if squeeze(name) == squeeze(profile.header) else profile.names
        )
    for profile in draft.profiles:
        if profile in given:
            if not profile.answers or profile.reason in ("the player", "free text"):
                raise InputError(
                    f"{quoted(profile.header)} cannot be used: it is {profile.reason}."
                )
            profile.role, profile.reason = (
                "outcome" if given[profile] == "outcome" else "parameter",
                GIVEN,
            )
        elif profile.role == "outcome" and outcomes and pairwise:
            profile.role, profile.reason = None, "another question"
        elif (profile.role, True) in (
            ("outcome", bool(outcomes)),
            ("parameter", parameters is not None),
        ):
            profile.role, profile.reason = "telemetry", "you did not name it"
    if not any(profile.role == "outcome" for profile in draft.profiles):
        candidates = [p for p in draft.profiles if p.role and p.ordered and p not in given]
        for last in sorted(candidates, key=lambda p: (opinion(p), p.role != "trait"))[-1:]:
            last.role, last.reason = "outcome", "the last column that has an order"
    for profile in draft.profiles:
        if profile.role == "outcome" and not pairwise:
            profile.extra |= guess_goal(profile, "max" if profile in given else None)
            leave_out_copies(profile, draft.profiles)


def _named(profile: Profile, taken: set[str]) -> tuple[str, dict[str, Any]]:
    """A short name, and the keys by which its column is still found."""
    header, longest = profile.header, max(profile.names, key=len)
    asked = {"question": longest} if longest.count(" ") > 1 and len(longest) > len(header) else {}
    if re.fullmatch(r"[\w-]{1,40}", header):
        return header, asked | ({"label": longest} if asked and re.match(r"Q\d", header) else {})
    words = says.words(header)
    name = "_".join(words)
    if len(words) <= 3 and squeeze(name) == squeeze(header):
        return name, {"label": header} | asked
    row = re.search(r"\[(.+)\]\s*$", header)
    words = says.words(row[1]) if row else words
    stem = (
        "_".join(([word for word in words if not _FILLER.fullmatch(word)] or words)[:3])[:40]
        or "column"
    )
    name = next(
        n
        for n in (stem, *(f"{stem}_{k}" for k in range(2, len(taken) + 3)))
        if squeeze(n) not in taken
    )
    taken.add(squeeze(name))
    return name, {"question" if " " in fold(header) else "column": header}
